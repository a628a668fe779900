Class { #name : 'Cell', #superclass : 'SlangStructType', #instVars : [ 'tag', 'slots', 'simulator' ] }

{ #category : 'translation' }
Cell class >> structTypeName [
	^ 'cell_t'
]

{ #category : 'translation' }
Cell class >> filteredInstVarNames [
	^ super filteredInstVarNames copyWithout: 'simulator'
]

{ #category : 'translation' }
Cell class >> instVarNamesAndTypesForTranslationDo: aBlock [
	aBlock value: 'slots' value: #( sqInt '[2]' ); value: #tag value: #( unsigned ignored ' : 8' )
]

{ #category : 'accessing' }
Cell >> tag [
	^ tag
]

{ #category : 'accessing' }
Cell >> isFree [
	^ tag = 0
]
