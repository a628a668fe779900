"
What the cases check their values with. A failure prints its place in the order of checks.
"
Class {
	#name : 'Checks',
	#superclass : 'SlangClass',
	#instVars : [ 'checks', 'failures', 'trail' ]
}

Checks >> see: actual is: expected [
	checks := checks + 1.
	actual = expected ifTrue: [ ^ self ].
	failures := failures + 1.
	self printf: 'check %ld: %ld is not %ld\n' _: checks asLong _: actual asLong _: expected asLong
]

Checks >> seeReal: actual is: expected [
	<var: #actual type: #double>
	<var: #expected type: #double>
	self see: (actual * 1024) asInteger is: (expected * 1024) asInteger
]

Checks >> mark: digit [
	"An effect that shows when, and how often, it ran."
	trail := trail * 10 + digit.
	^ digit
]

Checks >> see: actual is: expected after: digits [
	self see: actual is: expected.
	self see: trail is: digits.
	trail := 0
]

Checks >> hide: value [
	"Nothing knows its value before the program runs."
	<inline: #never>
	^ value
]

Checks >> main [
	self run.
	self printf: '%ld checks, %ld failed\n' _: checks asLong _: failures asLong.
	^ failures > 0
]
