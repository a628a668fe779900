"Outside the unit, so only the use of its variable has it initialized."
Class { #name : 'Squares', #superclass : 'Object', #classVars : [ 'Power' ] }

{ #category : 'initialization' }
Squares class >> initialize [
	Power := 2
]

{ #category : 'tables' }
Squares class >> upTo: last [
	^ (1 to: last) collect: [ :each | each raisedTo: Power ]
]
