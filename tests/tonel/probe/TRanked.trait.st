Trait { #name : 'TRanked', #instVars : [ 'rank' ] }

{ #category : 'accessing' }
TRanked >> rank [
	^ rank
]

{ #category : 'accessing' }
TRanked >> area [
	^ -1
]
