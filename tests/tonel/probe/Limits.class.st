Class { #name : 'Limits', #superclass : 'SharedPool', #classVars : [ 'FromPool', 'Table' ] }

{ #category : 'initialization' }
Limits class >> initialize [
	FromPool := 40.
	Table := Squares upTo: 4
]
