"
Verbatim C, macros, undeclared calls and linkage, as a C program sees them.
"
Class { #name : 'Case', #superclass : 'SlangClass', #instVars : [ 'shared', 'private', 'long' ], #classVars : [ 'Limit', 'Spelt' ] }

Case class >> initialize [
	Limit := 10.
	Spelt := 3
]

Case class >> mustBeGlobal: name [
	^ name = #shared
]

Case class >> declareCVarsIn: generator [
	generator addHeaderFile: '<ctype.h>'; addSelectorTranslation: #oddly:named: to: 'renamed'
]

Case class >> requiredMethodNames: options [
	^ #( required )
]

Case >> required [
	^ 1
]

Case >> onlySpelt: n [
	^ n * 2
]

Case >> address [
	<api>
	^ 100
]

Case >> spelt: address [
	"It ends a C comment */ and opens one /* and ends a line with ??/
	or with \
	and still changes nothing. // "
	<export: true>
	| signed unread |
	signed := 4. "*/ signed_1 = 0; /*"
	unread := 5. "\"
	long := 6.
	private := 7.
	self cCode: 'signed_1 += unread + long_1 + GIV(private) + Spelt'.
	^ (self cCode: 'onlySpelt(l_address)') + signed + self address
]

Case >> bare: n [
	<export: true>
	^ (self cCode: 'n + 1' inSmalltalk: [ n + 1 ]) * 2
]

Case >> sumTo: n [
	<export: true>
	| sum |
	1 to: n do: [ :i | self cCode: 'sum += i' ].
	^ sum + (self cCode: 'sum++') + sum
]

Case >> square: n [
	<cmacro: '(n) ((n) * (n))'>
	^ self notTranslated
]

Case >> limit [
	<cmacro>
	^ Limit
]

Case >> next [
	^ private := private + 1
]

Case >> macros [
	<export: true>
	private := 2.
	^ (self square: self next) + self limit + (self cCode: 'limit()') + private
]

Case >> outside: a and: b [
	<doNotGenerate>
	^ Simulator new
]

Case >> callsOut [
	<export: true>
	private := 0.
	shared := self outside: self next and: self next.
	^ (self toupper: $a) + 4 scaledOutside + (self add: 1 _: 2)
]

Case >> oddly: a named: b [
	<static: false>
	^ a - b
]

Case >> pick [
	<api>
	^ self pick: 1
]

Case >> pick: n [
	<export: true>
	^ n + 1
]

Case >> guarded [
	<export: true>
	private := 0.
	self assert: self next = 1.
	self deny: private = 0.
	^ private + (self cppIf: 'defined(__STDC__) && Limit > 5' ifTrue: [ self next ] ifFalse: [ self missing ])
]

Case >> doubled [
	<cmacro: ' (private * 2)'>
]

Case >> localized [
	<export: true>
	<localizedVariable: #private>
	<localizedVariable: #long>
	private := long := 3.
	self cCode: 'long_1 += 1'.
	^ self doubled * 10 + long
]

Case >> tmpnam: n [
	"<stdio.h>, which a failed case needs, declares this name too."
	<export: true>
	^ n caseOf: { [ 1 ] -> [ ((self cCode: 'atof("-1.5")') abs * 2) asInteger ] }
]

Case >> pickCase [
	<api>
	^ self tmpnam: 1
]

Case >> name [
	<api: 'const char *name(void)'>
	<returnTypeC: #'const char *'>
	^ 'tab\t"quoted"'
]
