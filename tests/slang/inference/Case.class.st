"
The types of undeclared locals and results.
"
Class { #name : 'Case', #superclass : 'Checks', #instVars : [ 'plain', 'shorts' ] }

Case class >> declareCVarsIn: generator [
	generator var: #shorts type: #short array: #( 10 -20 30 40 )
]

Case >> byte [
	<returnTypeC: #'unsigned char'>
	^ self hide: 200
]

Case >> unsigned [
	<returnTypeC: #usqInt>
	^ self hide: 3
]

Case >> int [
	<returnTypeC: #int>
	^ self hide: 1
]

Case >> viaTwo [
	^ self viaOne
]

Case >> viaOne [
	^ self half
]

Case >> half [
	^ self int / 2.0
]

Case >> halve: n times: count [
	count = 0 ifTrue: [ ^ n asFloat ].
	^ (self halve: n times: count - 1) / 2
]

Case >> sumTo: n [
	n = 0 ifTrue: [ ^ 0.5 ].
	^ (self sumTo: n - 1) + n
]

Case >> ping: n [
	n = 0 ifTrue: [ ^ nil ].
	^ self pong: n - 1
]

Case >> pong: n [
	n = 0 ifTrue: [ ^ shorts + 1 ].
	^ self ping: n - 1
]

Case >> unsignedOrZero: flag [
	flag ifTrue: [ ^ 0 ].
	^ self unsigned
]

Case >> unsignedOrMinusOne: flag [
	flag ifTrue: [ ^ -1 ].
	^ self unsigned
]

Case >> widenedByte [
	^ self byte
]

Case >> widenedInt [
	^ self int
]

Case >> answersSelf: flag [
	flag ifTrue: [ ^ self ].
	^ 5
]

Case >> discards [
	<returnTypeC: #void>
	^ self mark: 4
]

Case >> identity: n [
	^ n
]

Case >> locals [
	| zero flag chosen byte widened real late pointer copy unsigned compared difference loaded narrow |
	zero := 0.
	zero := zero + 16r7FFFFFFF + 1.
	self see: zero is: 2147483648.
	flag := true.
	chosen := zero > 0 ifTrue: [ 1 ] ifFalse: [ 2 ].
	self see: (self sizeof: flag) + (self sizeof: chosen) is: 16.
	byte := self byte.
	self see: (self sizeof: byte) is: 1.
	widened := self byte.
	widened := self hide: 1 << 40.
	self see: widened is: 1 << 40.
	real := self viaTwo.
	self seeReal: real is: 0.5.
	late := 1.
	self seeReal: late / 2 is: 0.5.
	late := real.
	self seeReal: late is: 0.5.
	pointer := nil.
	pointer := shorts + 1.
	copy := pointer + 1.
	self see: (copy at: -1) is: -20.
	self see: copy - shorts is: 2.
	unsigned := self unsigned - 4.
	self see: unsigned > 1 is: 1.
	compared := self unsigned - 4.
	self see: compared < 0 is: 1.
	difference := self unsigned - (self hide: 4).
	self see: difference < 1 is: 1.
	loaded := self long32At: shorts.
	narrow := shorts at: 1.
	self see: (self sizeof: loaded) * 10 + (self sizeof: narrow) is: 42.
	plain := real + 2.
	self see: plain * 2 is: 4.
	self see: (self identity: real + 2) * 2 is: 4.
	self seeReal: ([ :x | x * 3 ] value: real) is: 1.5.
	self see: (pointer ifNotNil: [ :p | p at: 1 ]) is: 30.
	self seeReal: (zero < 0 ifTrue: [ 1 ] ifFalse: [ real ]) is: 0.5
]

Case >> results [
	self seeReal: (self halve: 3 times: 2) is: 0.75.
	self seeReal: (self sumTo: 3) is: 6.5.
	self see: ((self ping: 1) at: 1) is: 30.
	self see: (self ping: 2) isNil is: 1.
	self see: (self unsignedOrZero: true) - 1 > 5 is: 1.
	self see: (self unsignedOrMinusOne: true) < 5 is: 1.
	self see: self widenedByte - 201 > 5 is: 1.
	self see: self widenedInt + 16r7FFFFFFF is: 2147483648.
	self see: (self answersSelf: true) is: 0.
	self discards.
	self see: (self answersSelf: false) is: 5 after: 4
]

Case >> run [
	self locals; results
]
