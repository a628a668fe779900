"
Turns instructions and labels into bytes. It is ordinary Smalltalk, which runs at translation time.
"
Class {
	#name : 'PairAssembler',
	#superclass : 'Object',
	#instVars : [
		'bytes',
		'labels'
	],
	#pools : [
		'PairBytecodes'
	],
	#category : 'PairMachine',
	#package : 'PairMachine'
}

{ #category : 'programs' }
PairAssembler class >> demonstration [
	"Prints the squares from 8 down, then sums 40 squares 20 times over, which fills the heap with dead lists."

	^ self new assemble: #(
		PushNil PushNil
		PushInteger 8 Call squares Print
		PushInteger 0 StoreLocal 0 PushInteger 20 StoreLocal 1
		again:
			PushLocal 0 PushInteger 40 Call squares Call sum Add StoreLocal 0
			PushLocal 1 PushInteger 1 Subtract StoreLocal 1
			PushLocal 1 PushInteger 0 Equal JumpUnless again
		PushLocal 0 Print
		PushInteger 15 Call fibonacci Print
		Halt

		squares:
			PushLocal 0 PushInteger 1 Less JumpUnless more
			PushNil Return
		more:
			PushLocal 0 PushLocal 0 Multiply
			PushLocal 0 PushInteger 1 Subtract Call squares
			Cons Return

		sum:
			PushLocal 0 PushNil Equal JumpUnless rest
			PushInteger 0 Return
		rest:
			PushLocal 0 Head PushLocal 0 Tail Call sum Add Return

		fibonacci:
			PushLocal 0 PushInteger 2 Less JumpUnless both
			PushLocal 0 Jump done
		both:
			PushLocal 0 PushInteger 1 Subtract Call fibonacci
			PushLocal 0 PushInteger 2 Subtract Call fibonacci Add
		done:
			Return )
]

{ #category : 'assembling' }
PairAssembler >> assemble: words [

	| stream |
	bytes := OrderedCollection new.
	labels := Dictionary new.
	stream := words readStream.
	[ stream atEnd ] whileFalse: [ self add: stream next from: stream ].
	^ bytes asArray collect: [ :each | each isSymbol ifTrue: [ labels at: each ] ifFalse: [ each ] ]
]

{ #category : 'assembling' }
PairAssembler >> add: word from: stream [

	| byte |
	(word isSymbol and: [ word last = $: ]) ifTrue: [ ^ labels at: word allButLast asSymbol put: bytes size ].
	byte := PairBytecodes classPool at: word ifAbsent: [ ^ bytes add: word ].
	bytes add: (byte < PushInteger ifTrue: [ byte + stream next ] ifFalse: [ byte ])
]
