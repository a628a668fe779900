"
A ""quoted"" word.
"
Class {
	#name : #Base,
	#superclass : #SlangClass,
	#instVars : [ 'side' ],
	#classVars : [ 'Shared', 'Late', 'Options' ],
	#pools : [ 'Limits' ],
	#classInstVars : [ 'tally' ],
	#category : #'Probe-Old spelling'
}

{ #category : #initialization }
Base class >> initialize [
	Shared := FromPool // 4
]

{ #category : #initialization }
Base class >> describe [
	^ 'base'
]

{ #category : #initialization }
Base class >> tally [
	^ tally
]

{ #category : #initialization }
Base class >> tally: count [
	tally := count
]

{ #category : #initialization }
Base class >> firstOver: limit in: numbers [
	numbers do: [ :each | each > limit ifTrue: [ ^ each ] ].
	^ #none
]

{ #category : #initialization }
Base >> initialize [
	side := 2
]

{ #category : #accessing }
Base >> side [
	^ side
]

{ #category : #accessing }
Base >> side: length [
	side := length
]
