Extension { #name : 'Probe' }

{ #category : '*Probe' }
Probe class >> describe [
	^ super describe , ', probe'
]

{ #category : '*Probe' }
Probe >> area [
	<inline: true>
	^ side * side
]

{ #category : '*Probe' }
Probe >> extended [
	^ 3 plusFour
]
