Class { #name : 'Heap', #superclass : 'SlangClass', #instVars : [ 'limit' ] }

{ #category : 'translation' }
Heap class >> ancilliaryClasses [
	^ { Cell }
]

{ #category : 'accessing' }
Heap >> size [
	^ limit
]
