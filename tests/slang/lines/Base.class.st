Class { #name : 'Base', #superclass : 'SlangClass' }

Base >> upTo: last do: aBlock [
	| next |
	next := 1.
	[ next <= last ] whileTrue: [
		aBlock value: next.
		next := next + 1 ]
]
