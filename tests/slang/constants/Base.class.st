Class { #name : 'Base', #superclass : 'Checks', #pools : [ 'Layout' ] }

Base >> initialize [
	Transcript show: 'never translated'
]

Base >> inherited [
	^ 2
]

Base >> scaled: factor [
	factor > 2 ifTrue: [ ^ 3 ].
	^ factor * 10
]
