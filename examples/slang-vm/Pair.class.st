"
The only kind of object. A copied pair has its new address in `head`, and PairHeap's mark in `tail`.
"
Class {
	#name : 'Pair',
	#superclass : 'SlangStructType',
	#instVars : [
		'head',
		'tail'
	],
	#category : 'PairMachine',
	#package : 'PairMachine'
}

{ #category : 'translation' }
Pair class >> instVarNamesAndTypesForTranslationDo: aBlock [

	self allInstVarNames do: [ :name | aBlock value: name value: #sqInt ]
]

{ #category : 'accessing' }
Pair >> head [

	^ head
]

{ #category : 'accessing' }
Pair >> head: aValue [

	head := aValue
]

{ #category : 'accessing' }
Pair >> tail [

	^ tail
]

{ #category : 'accessing' }
Pair >> tail: aValue [

	tail := aValue
]

{ #category : 'enumerating' }
Pair >> replaceFieldsWith: aBlock [

	head := aBlock value: head.
	tail := aBlock value: tail
]
