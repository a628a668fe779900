"
Pairs, under Cheney's copying collector. A value is nil, a tagged integer or the address of a Pair.
"
Class {
	#name : 'PairHeap',
	#superclass : 'SlangClass',
	#instVars : [
		'space',
		'nextFree',
		'collections'
	],
	#classVars : [
		'Forwarded',
		'HeapPairs'
	],
	#category : 'PairMachine',
	#package : 'PairMachine'
}

{ #category : 'translation' }
PairHeap class >> ancilliaryClasses [

	^ { Pair }
]

{ #category : 'translation' }
PairHeap class >> declareCVarsIn: generator [

	generator
		var: #space type: #'Pair *';
		var: #nextFree type: #'Pair *'
]

{ #category : 'translation' }
PairHeap class >> implicitReturnTypeFor: selector [

	^ #void
]

{ #category : 'translation' }
PairHeap class >> initializeWithOptions: options [

	HeapPairs := options at: #HeapPairs ifAbsent: [ 128 ].
	"No value has this tag."
	Forwarded := 2
]

{ #category : 'allocation' }
PairHeap >> allocate [
	"It may move every pair, so whatever is still needed must be in a root."

	self isFull ifTrue: [ self collect ].
	nextFree := nextFree + 1.
	^ nextFree - 1
]

{ #category : 'collection' }
PairHeap >> collect [

	<inline: #never>
	| old scan |
	old := space.
	self openSpace.
	self replaceRootsWith: [ :value | self survivor: value ].
	scan := space.
	[ scan < nextFree ] whileTrue: [
		scan replaceFieldsWith: [ :value | self survivor: value ].
		scan := scan + 1 ].
	self free: old.
	collections := collections + 1.
	self isFull ifTrue: [ self error: 'out of memory' ]
]

{ #category : 'allocation' }
PairHeap >> isFull [

	^ nextFree = (space + HeapPairs)
]

{ #category : 'values' }
PairHeap >> isPair: value [

	^ value notNil and: [ (self isIntegerObject: value) not ]
]

{ #category : 'allocation' }
PairHeap >> openSpace [

	space := nextFree := self calloc: HeapPairs _: (self sizeof: Pair).
	space ifNil: [ self error: 'out of memory' ]
]

{ #category : 'values' }
PairHeap >> pairAt: value [

	(self isPair: value) ifFalse: [ self error: 'not a pair' ].
	^ self cCoerce: value to: #'Pair *'
]

{ #category : 'collection' }
PairHeap >> replaceRootsWith: aBlock [

	self subclassResponsibility
]

{ #category : 'collection' }
PairHeap >> survivor: value [
	"The same value in the new space. The first to ask copies it there."

	| pair |
	(self isPair: value) ifFalse: [ ^ value ].
	pair := self pairAt: value.
	pair tail = Forwarded ifFalse: [
		nextFree head: pair head; tail: pair tail.
		pair head: nextFree asInteger; tail: Forwarded.
		nextFree := nextFree + 1 ].
	^ pair head
]
