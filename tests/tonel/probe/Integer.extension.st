Extension { #name : 'Integer' }

{ #category : '*Probe' }
Integer >> plusFour [
	^ self + 4
]
