"
Pointers, accessors, tables, structs and function pointers.
"
Class { #name : 'Case', #superclass : 'Checks', #instVars : [ 'nodes', 'handlers', 'grid', 'label' ] }

Case class >> ancilliaryClasses [
	^ { Node. Point }
]

Case class >> declareCVarsIn: generator [
	generator
		var: #nodes declareC: 'Node nodes[3]';
		var: #handlers declareC: 'sqInt (*handlers[2])(sqInt) = {increment, negate}';
		var: #grid declareC: 'int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}';
		var: #label declareC: 'const char *label = "slang"'
]

Case >> increment: n [
	^ n + 1
]

Case >> negate: n [
	^ 0 - n
]

Case >> handler: which [
	<returnTypeC: 'sqInt (*handler(sqInt which))(sqInt)'>
	^ which = 0 ifTrue: [ #increment: ] ifFalse: [ #negate: asSymbol ]
]

Case >> call: function with: n [
	<var: #function declareC: 'sqInt (*function)(sqInt)'>
	^ self perform: function with: n
]

Case >> halve: x [
	<var: #x type: #double>
	^ x / 2
]

Case >> twice: selector [
	^ self perform: selector with: (self perform: selector with: 3)
]

Case >> store: n into: place [
	<var: #place type: #'sqInt *'>
	place at: 0 put: n
]

Case >> ticket [
	| next |
	<var: #next declareC: 'static int next = 40'>
	^ next := next + 1
]

Case >> origin: x [
	<returnTypeC: #Point>
	| point |
	<var: #point type: #Point>
	point x: x; y: 2.
	^ point
]

Case >> moved: point [
	<var: #point type: #Point>
	point moveBy: 10.
	^ point x
]

Case >> pointers [
	| heap words ints n last |
	<var: #heap type: #'char *'>
	<var: #ints type: #'int*'>
	heap := self calloc: 4 _: 8.
	words := heap asInteger.
	ints := heap.
	self longAt: words put: -2.
	self see: (self byteAt: words) is: 254.
	self see: (self shortAt: words) + (self long32At: words + 4) is: -3.
	self see: (self byteAt: words + 8 put: 16r1FF) is: 255.
	self long64At: words + 9 put: 1.
	self see: (ints at: 2) is: 16r1FF.
	self see: (ints + 1 at: 1) is: 16r1FF.
	self see: (ints + 3 - 1) asInteger - words is: 8.
	self see: ((self cCoerce: heap + 8 to: #'unsigned char *') at: 1) is: 1.
	self see: ((self cCoerce: words to: #'short *') + 4 basicAt: 0) is: 16r1FF.
	self see: ((words > 0 ifTrue: [ ints ] ifFalse: [ nil ]) at: 0) is: -2.
	self see: (ints + 1 > ints) + (ints = heap) + (ints = words) + ints notNil is: 4.
	self memcpy: heap + 16 _: label _: 6.
	self see: (self strlen: heap + 16) is: 5.
	self free: heap.
	n := 1.
	self store: 5 into: (self addressOf: n put: [ :value | n := value ]).
	self see: n is: 5.
	1 to: 2 do: [ :i | | kept | kept := kept + i. last := self addressOf: kept ].
	self see: (last at: 0) is: 2.
	self see: ((grid at: 1) at: 2) * 100 + (self sizeof: grid) is: 624.
	self see: (self sizeof: #short) + (self sizeof: #'char *') + (self sizeof: Point) is: 18.
	self see: self ticket + self ticket is: 83
]

Case >> functions [
	self see: (self perform: (handlers at: 1) with: 4) is: -4.
	self see: (self perform: (self handler: 0) with: 4) is: 5.
	self see: (self call: #negate: with: 6) is: -6.
	self see: (self perform: #increment: with: 6) is: 7.
	self seeReal: (self twice: #halve:) + (self twice: #increment:) is: 5.75.
	handlers at: 1 put: #increment:.
	self see: (handlers at: 0) = (handlers at: 1) is: 1
]

Case >> structs [
	| node point copy |
	<var: #point type: #Point>
	node := self addressOf: (nodes at: 0).
	node next: nodes + 1.
	node next next: nodes + 2; weight: 7.
	(nodes at: 2) weight: 5.
	self see: node total is: 12.
	node tag: 19; delta: 5; marked: 1.
	self see: node tag * 100 + (node delta * 10) + node marked is: 271.
	node name at: 2 put: $x.
	self see: ((nodes at: 0) name at: 2) is: $x.
	point := self origin: 1.
	copy := point.
	copy moveBy: 5.
	self see: point x * 10 + copy x is: 16.
	self see: (self moved: point) * 10 + point x is: 111.
	node where: copy.
	node where moveBy: 1.
	(nodes at: 0) where y: 9.
	self see: node where x * 10 + node where y is: 79.
	self see: (self origin: 4) sum + (self origin: 5) x is: 11.
	node each: [ :each | self mark: each weight ].
	self see: (node weight: 300) is: 44 after: 75.
	self see: (self sizeof: Node) is: 32
]

Case >> run [
	self pointers; functions; structs
]
