Class { #name : 'Mistakes', #superclass : 'SlangClass' }

{ #category : 'sound' }
Mistakes >> sound [ ^ 1 ]

{ #category : 'x' }
Mistakes >> twoInOne [
	a := 1 2.
	b := 2
	c := 3.
	^ 1 +
]

{ #category : 'x' }
Mistakes >> openComment [
	"never closed
	^ 1
]

{ #category : 'x' }
Mistakes >> openString [
	^ 'never closed
]

{ #category : 'x' }
Mistakes >> openBlock [
	a ifTrue: [ b.
	^ 1
]

{ #category : 'x' }
Mistakes >> openParenthesis [
	^ (1 + 2
]

{ #category : 'x' }
Mistakes >> extraBracket [
	a ifTrue: [ b ] ].
	^ 1
]

{ #category : 'x' }
Mistakes >> noReceiver [
	at: 1 put: 2
]

{ #category : 'x' }
Mistakes >> lateTemporaries [
	a := 1.
	| b |
]

{ #category : 'x' }
Mistakes >> latePragma [
	a := 1.
	<inline: true>
]

{ #category : 'x' }
Mistakes >> badPragma [
	<var: #a type: 1 + 2>
]

{ #category : 'x' }
Mistakes >> noBar [
	^ [ :a a + 1 ]
]

{ #category : 'x' }
Mistakes >> badCascade [
	a foo; .
	^ #[ 1 256 ]
]

{ #category : 'x' }
Mistakes >> badDigits [
	^ 8r9
]

{ #category : 'x' }
Mistakes >> stray [
	^ a ` b
]

{ #category 'x' }
Mistakes >> badHeader [ ]

{ #category : 'x' }
Mistakes >> at: [ ]
