"
`--strict-types` asks for the type of each argument and temporary that is no block.
"
Class { #name : 'Case', #superclass : 'SlangClass' }

Case >> upTo: last do: aBlock [
	<var: #last type: #sqInt>
	self from: 1 to: last do: aBlock
]

Case >> from: first to: last do: aBlock [
	<var: #last type: #sqInt>
	first to: last do: aBlock
]

Case >> sum [
	<api>
	| sum |
	self upTo: 3 do: [ :each | | square | square := each * each. sum := sum + square ].
	^ sum
]
