"
Ways of writing that hold in Slang only because of how its inliner and its printer work.
"
Class { #name : 'Idioms', #superclass : 'SlangClass', #instVars : [ 'total', 'pages', 'combine' ] }

Idioms class >> ancilliaryClasses [ ^ { Span } ]

Idioms class >> isNonArgumentImplicitReceiverVariableName: name [ ^ #( 'self' 'pages' ) includes: name ]

Idioms class >> declareCVarsIn: generator [
	generator removeVariable: 'pages'; var: #combine declareC: 'int (*combine)(int, int)'
]

Idioms >> stretch: span [ span high: span high + 5 ]

Idioms >> stretchTwice: span [ self stretch: span; stretch: span ]

Idioms >> sum: numbers count: count [
	^ count = 0 ifTrue: [ 0 ] ifFalse: [ (numbers at: count - 1) + (self sum: numbers count: count - 1) ]
]

Idioms >> show: struct [
	struct withStructNameDo: [ :name | '%s(' printf: { name } ].
	struct withFieldsDo: [ :name :value | '%s %d' printf: { name. value } ] separatedBy: [ ', ' printf: { } ].
	')\n' printf: { }
]

Idioms >> set: name in: struct [
	<var: #name type: #'char *'>
	self store: name in: struct
]

Idioms >> store: name in: struct [ struct setField: name to: 7 ]

Idioms >> isEmpty: span [ <doNotGenerate> ]

Idioms >> add: a to: b [
	<var: #a type: #int> <var: #b type: #int> <returnTypeC: #int>
	^ a + b
]

Idioms >> main [
	| span address shorts chars addwith |
	<var: #span type: #Span>
	<var: #shorts declareC: 'short shorts[2] = {300, 4}'>
	<var: #chars declareC: 'char chars[2] = {5, 6}'>
	<var: #addwith declareC: 'int (*addwith)(int, int)'>
	span low: 0; high: 0.
	self self stretchTwice: span.
	self show: span.
	address := self addressOf: span.
	self set: 'low' in: address; set: 'neither' in: address.
	span setField: #high to: 7.
	self show: address.
	'%d %d %d\n' printf: { (pages isEmpty: address) signedIntFromLong. address asInteger ~= 1. span limit signedIntFromLong }.
	total := (self sum: shorts count: 2) * (self sum: chars count: 2).
	addwith := combine := #add:to:.
	total := total + (self add: 1 with: 2) + (self combine: 10 _: 20).
	1 halt; touch: total.
	'%d %s\n' printf: { total signedIntFromLong. [ total \\ 2 ] caseOf: { [ 0 ] -> [ 'even' ]. [ 1 ] -> [ 'odd' ] } }
]

Idioms >> largest [ ^ 99 ]
