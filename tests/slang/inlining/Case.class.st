"
Methods that are passed blocks, or marked to be inlined, mean the same in every position.
"
Class { #name : 'Case', #superclass : 'Checks', #instVars : [ 'stock', 'bytes' ] }

Case class >> declareCVarsIn: generator [
	generator var: #bytes declareC: 'unsigned char bytes[4] = {1, 2, 250, 4}'
]

Case >> take [
	<inline: #always>
	stock = 0 ifTrue: [ ^ 0 ].
	stock := stock - 1.
	^ stock + 1
]

Case >> sign: n [
	<inline: #always>
	self mark: 1.
	n < 0 ifTrue: [ ^ -1 ].
	n > 0 ifTrue: [ ^ 1 ].
	^ 0
]

Case >> upTo: limit do: aBlock [
	| i |
	i := 0.
	[ i < limit ] whileTrue: [ aBlock value: i. i := i + 1 ]
]

Case >> below: limit detect: test ifNone: otherwise [
	self upTo: limit do: [ :i | (test value: i) ifTrue: [ ^ i ] ].
	^ otherwise value
]

Case >> either: flag or: aBlock [
	^ flag or: aBlock
]

Case >> while: test do: body [
	test whileTrue: body
]

Case >> from: first to: last each: body [
	first to: last do: body
]

Case >> value: n ifPresent: aBlock [
	^ n ifNotNil: aBlock
]

Case >> maybe: aBlock [
	^ aBlock ifNil: [ 7 ] ifNotNil: [ aBlock value ]
]

Case >> perhaps: aBlock [
	^ (self maybe: aBlock) + 1
]

Case >> apply: aBlock to: n [
	<inline: false>
	^ aBlock value: (aBlock value: n)
]

Case >> never: aBlock [
	^ 3
]

Case >> byte: b [
	<inline: #always>
	<var: #b type: #'unsigned char'>
	^ b + 1
]

Case >> half: x [
	<inline: #always>
	<var: #x type: #double>
	^ x / 2
]

Case >> word: n [
	<inline: #always>
	^ n * 65536 * 65536
]

Case >> short: aBlock [
	<returnTypeC: #short>
	^ aBlock value
]

Case >> secondOf: p [
	<inline: #always>
	<var: #p type: #'unsigned char *'>
	^ p at: 2
]

Case >> isHuge: n [
	<inline: #always>
	<var: #n type: #usqInt>
	^ n > 100
]

Case >> fresh [
	<inline: #always>
	| sum |
	sum := sum + 1.
	^ sum
]

Case >> noAnswer [
	<inline: #always>
	self mark: 9
]

Case >> rootOf: n [
	self upTo: 9 do: [ :i | self upTo: 9 do: [ :j | i * j = n ifTrue: [ ^ i * 10 + j ] ] ].
	^ -1
]

Case >> leaveFromOperand: n [
	^ (self mark: 1) + (self apply: [ :x | x > n ifTrue: [ ^ 77 ]. x + 5 ] to: 1) + (self mark: 2)
]

Case >> positions [
	| sum |
	stock := 3.
	sum := 0.
	[ self take > 0 ] whileTrue: [ sum := sum + 1 ].
	self see: sum is: 3.
	stock := 2.
	[ sum := sum + 10. self take = 0 ] whileFalse.
	self see: sum is: 33.
	stock := 4.
	1 to: self take do: [ :i | sum := sum + i ].
	self see: sum * 10 + stock is: 433.
	self see: ((self hide: 0) > 0 and: [ (self sign: 4) > 0 ]) is: 0 after: 0.
	self see: ((self hide: 1) > 0 or: [ (self sign: 4) > 0 ]) is: 1 after: 0.
	self see: ((self hide: 0) ifTrue: [ self sign: 4 ] ifFalse: [ 5 ]) is: 5 after: 0.
	self see: (self mark: 2) + (self sign: -4) + (self mark: 3) is: 4 after: 213.
	self see: (self sign: (self sign: (self mark: 5))) is: 1 after: 511.
	self see: ((self sign: -3) caseOf: { [ -1 ] -> [ self sign: 0 ]. [ 1 ] -> [ 9 ] }) is: 0 after: 11.
	self see: (bytes at: (self sign: 8) put: (self sign: -8)) is: 255 after: 11.
	self see: self noAnswer + 1 is: 1 after: 9.
	1 to: 3 do: [ :i | sum := self fresh ].
	self see: sum is: 1
]

Case >> blocks [
	| i limit |
	i := 100.
	limit := 0.
	self upTo: 4 do: [ :each | i := i + each. limit := limit + 1 ].
	self see: i * 10 + limit is: 1064.
	self upTo: limit do: [ :each | limit := limit - 1 ].
	self see: limit is: 0.
	self see: (self below: 9 detect: [ :n | n * n > 10 ] ifNone: [ -1 ]) is: 4.
	self see: 1 + (self below: 3 detect: [ :n | n * n > 10 ] ifNone: [ self mark: 5 ]) is: 6 after: 5.
	self see: (self rootOf: 12) is: 26.
	self see: (self rootOf: 11) is: -1.
	self see: (self leaveFromOperand: 3) is: 77 after: 1.
	self see: (self leaveFromOperand: 9) is: 14 after: 12.
	self see: (self either: 1 or: [ self mark: 1 ]) is: 1 after: 0.
	self see: (self either: 0 or: [ (self mark: 1) > 1 ]) is: 0 after: 1.
	self while: [ (limit := limit + 1) < 4 ] do: [ self mark: limit ].
	self from: 5 to: 6 each: [ :n | self mark: n ].
	self see: (self value: 4 ifPresent: [ :n | n + 1 ]) is: 5 after: 12356.
	self see: (self maybe: nil) * 10 + (self maybe: [ 2 ]) is: 72.
	self see: (self apply: [ :a | self apply: [ :b | b * 2 + a ] to: 1 ] to: 1) is: 25.
	self see: (self perhaps: nil) * 10 + (self perhaps: [ 2 ]) is: 83.
	self see: (self never: [ self mark: 1 ]) is: 3 after: 0.
	self see: [ ] value is: 0.
	self see: ([ :a :b :c :d :e :f | a + b + c + d + e + f ] value: 1 value: 2 value: 3 value: 4 value: 5 value: 6) is: 21
]

Case >> conversions [
	| narrow |
	<var: #narrow type: #int>
	narrow := self hide: 3.
	self see: (self byte: 511) is: 256.
	self see: (self byte: narrow - 4) is: 256.
	self seeReal: (self half: narrow) is: 1.5.
	self see: (self word: narrow) is: 16r300000000.
	self see: (self word: 1) is: 16r100000000.
	self see: (self word: 0.5) is: 0.
	self see: (self short: [ 16r18000 ]) + 1 is: -32767.
	self see: (self secondOf: bytes asInteger) is: 250.
	self see: (self isHuge: -1) is: 1
]

Case >> run [
	self positions; blocks; conversions
]
