"
The evaluator shows a stray access at its line, in a block that another method runs, with the sends that led there.
"
Class { #name : 'Case', #superclass : 'SlangClass' }

Case >> wordsOf: address count: count do: aBlock [
	0 to: count do: [ :i | aBlock value: address + (i * 8) ]
]

Case >> clear: address [
	self wordsOf: address count: 4 do: [ :each |
		self longAt: each put: 0 ]
]

Case >> main [
	self clear: (self malloc: 32)
]
