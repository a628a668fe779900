"
Class and pool variables are constants, and what a constant condition rules out may name what does not exist.
"
Class {
	#name : 'Case',
	#superclass : 'Base',
	#instVars : [ 'calls' ],
	#classVars : [ 'Off', 'On', 'Unset', 'Minus', 'Mask', 'Top', 'Ratio', 'Letter', 'Greeting', 'Floored', 'Table', 'TRACING' ]
}

Case class >> initialize [
	Off := false.
	On := true.
	Minus := -3.
	Mask := (1 << 32) - 1.
	Top := 1 << 63.
	Ratio := -0.5.
	Letter := $z.
	Greeting := 'say "', 42 printString, '"'.
	Floored := -7 // 2.
	Table := Dictionary new.
	TRACING := true
]

Case class >> namesDefinedAtCompileTime [
	^ #( TRACING ABSENT )
]

Case >> isWide [
	^ self wordSize = 8
]

Case >> isNarrow [
	<inline: true>
	^ self isWide not
]

Case >> unsent [
	^ (Table collect: [ :each | each -> thisContext ]) & Nowhere
]

Case >> chosen [
	<option: #On>
	^ 1
]

Case >> dropped [
	<notOption: #On>
	<api>
	^ Nowhere
]

Case >> inherited [
	<option: #Off>
	^ Nowhere
]

Case >> traced [
	<option: #TRACING>
	^ 5
]

Case >> scaled: n [
	n > 9 ifTrue: [ ^ 0 ].
	^ (super scaled: n + 1) + (super scaled: n)
]

Case >> counter [
	^ calls := calls + 1
]

Case >> early [
	On ifTrue: [ ^ 6 ].
	^ self missing: Nowhere
]

Case >> values [
	self see: 10 - Minus is: 13.
	self see: Minus negated * Minus is: -9.
	self see: Mask + 1 is: 1 << 32.
	self see: Top >> 62 is: 2.
	self seeReal: 1 - Ratio is: 1.5.
	self see: Letter - $a is: 25.
	self see: (self strcmp: Greeting _: 'say \"42\"') is: 0.
	self see: Floored is: -4.
	self see: On + Off + Unset is: 1.
	self see: Slots * SlotSize is: 32.
	self see: self counter + self counter is: 3
]

Case >> deadCode [
	Off ifTrue: [ self missing: Nowhere ].
	On ifFalse: [ Nowhere := [ 1 ] ].
	Greeting ifNil: [ self missing ].
	Unset ifNotNil: [ self missing ].
	(Off and: [ Nowhere ]) ifTrue: [ self missing ].
	(On or: [ Nowhere ]) ifFalse: [ self missing ].
	((self mark: 1) > 0 and: [ Off ]) ifTrue: [ self missing ].
	self wordSize = 4 ifTrue: [ self missing ].
	self isNarrow ifTrue: [ self missing ].
	(Slots between: 5 and: 9) ifTrue: [ self missing ].
	[ Off ] whileTrue: [ self missing ].
	self simulationOnly: [ Transcript show: Nowhere ].
	self flag: #later; touch: Nowhere; halt.
	self see: (self isWide ifTrue: [ 2 ] ifFalse: [ Nowhere ]) is: 2 after: 1.
	self see: (self cCode: [ 3 ] inSmalltalk: [ Nowhere new ]) is: 3.
	self cCode: '' inSmalltalk: [ Nowhere new ].
	self see: self early is: 6
]

Case >> options [
	self see: self chosen + self inherited is: 3.
	self see: (self scaled: 2) is: 23.
	self see: (self cppIf: TRACING ifTrue: [ self traced ] ifFalse: [ 0 ]) is: 5.
	self see: (self mark: 1) + (self cppIf: #ABSENT ifTrue: [ self mark: 2 ] ifFalse: [ self mark: 3 ]) is: 4 after: 13.
	self see: (self cppIf: (TRACING and: [ Slots > 3 ]) ifTrue: [ 7 ]) is: 7.
	self see: (TRACING ifTrue: [ 8 ] ifFalse: [ 9 ]) is: 8.
	self see: (self defined: #ABSENT) is: 0
]

Case >> run [
	self values; deadCode; options
]
