Class { #name : 'Magnitude', #superclass : 'Object' }

Magnitude >> > other [ ^ other < self ]
Magnitude >> <= other [ ^ self < other or: [ self = other ] ]
Magnitude >> >= other [ ^ other <= self ]
Magnitude >> min: other [ ^ self < other ifTrue: [ self ] ifFalse: [ other ] ]
Magnitude >> max: other [ ^ self < other ifTrue: [ other ] ifFalse: [ self ] ]
Magnitude >> min: high max: low [ ^ (self min: high) max: low ]
Magnitude >> between: low and: high [ ^ self >= low and: [ self <= high ] ]
Magnitude >> shallowCopy [ ]

"Where two kinds of number meet, `coerce:` makes the other one of the receiver's kind, which is the more general."
Class { #name : 'Number', #superclass : 'Magnitude' }

Number >> isNumber [ ^ true ]
Number >> asNumber [ ]
Number >> - other [ ^ self + (other * -1) ]
Number >> > other [ ^ (self < other) not and: [ other < self ] ]
Number >> >= other [ ^ self > other or: [ self = other ] ]
Number >> // other [ ^ (self / other) floor ]
Number >> \\ other [ ^ self - (self // other * other) ]
Number >> % other [ ^ self \\ other ]
Number >> quo: other [ ^ (self / other) truncated ]
Number >> rem: other [ ^ self - ((self quo: other) * other) ]
Number >> negated [ ^ self * -1 ]
Number >> reciprocal [ ^ 1 / self ]
Number >> abs [ ^ self < 0 ifTrue: [ self negated ] ifFalse: [ self ] ]
Number >> squared [ ^ self * self ]
Number >> sign [ ^ (self > 0) asBit - (self < 0) asBit ]
Number >> isZero [ ^ self = 0 ]
Number >> negative [ ^ self < 0 ]
Number >> positive [ ^ self >= 0 ]
Number >> strictlyPositive [ ^ self > 0 ]
Number >> even [ ^ self \\ 2 = 0 ]
Number >> odd [ ^ self even not ]
Number >> isDivisibleBy: other [ ^ self \\ other = 0 ]
Number >> ceiling [ ^ self negated floor negated ]
Number >> truncated [ ^ self < 0 ifTrue: [ self ceiling ] ifFalse: [ self floor ] ]
Number >> asInteger [ ^ self truncated ]
Number >> rounded [ ^ (self + (self sign / 2)) truncated ]
Number >> roundTo: unit [ ^ (self / unit) rounded * unit ]
Number >> roundUpTo: unit [ ^ (self / unit) ceiling * unit ]
Number >> roundDownTo: unit [ ^ self // unit * unit ]
Number >> truncateTo: unit [ ^ (self quo: unit) * unit ]
Number >> sqrt [ ^ self asFloat _sqrt ]
Number >> sin [ ^ self asFloat _sin ]
Number >> cos [ ^ self asFloat _cos ]
Number >> tan [ ^ self asFloat _tan ]
Number >> arcTan [ ^ self asFloat _arcTan ]
Number >> exp [ ^ self asFloat _exp ]
Number >> ln [ ^ self asFloat _ln ]
Number >> log [ ^ self asFloat _log10 ]
Number >> log: base [ ^ self asFloat _log2 / base asFloat _log2 ]
Number >> ** exponent [ ^ self raisedTo: exponent ]
Number >> raisedToInteger: exponent [ ^ self raisedTo: exponent ]
Number >> raisedTo: exponent [
	exponent isInteger ifFalse: [ ^ self asFloat _raisedTo: exponent asFloat ].
	exponent < 0 ifTrue: [ ^ (self raisedTo: exponent negated) reciprocal ].
	exponent = 0 ifTrue: [ ^ 1 ].
	^ (self raisedTo: exponent // 2) squared * (exponent odd ifTrue: [ self ] ifFalse: [ 1 ])
]
Number >> checkDivisor [ self = 0 ifTrue: [ ZeroDivide signal: 'division by zero' ] ]
Number >> to: last [ ^ self to: last by: 1 ]
Number >> to: last by: step [ ^ Interval from: self to: last by: step ]
Number >> to: last do: aBlock [ self to: last by: 1 do: aBlock ]
Number >> to: last by: step do: aBlock [
	| next |
	step = 0 ifTrue: [ self error: 'a step must not be zero' ].
	next := self.
	step < 0
		ifTrue: [ [ next >= last ] whileTrue: [ aBlock value: next. next := next + step ] ]
		ifFalse: [ [ next <= last ] whileTrue: [ aBlock value: next. next := next + step ] ]
]

Class { #name : 'Integer', #superclass : 'Number' }

Integer >> isInteger [ ^ true ]
Integer >> + n [ ^ n isInteger ifTrue: [ self _: #+ with: n ] ifFalse: [ (n coerce: self) + n ] ]
Integer >> - n [ ^ n isInteger ifTrue: [ self _: #- with: n ] ifFalse: [ (n coerce: self) - n ] ]
Integer >> * n [ ^ n isInteger ifTrue: [ self _: #* with: n ] ifFalse: [ (n coerce: self) * n ] ]
Integer >> / n [ ^ n isInteger ifTrue: [ Fraction numerator: self denominator: n ] ifFalse: [ (n coerce: self) / n ] ]
Integer >> < n [ ^ n isInteger ifTrue: [ self _: #< with: n ] ifFalse: [ (n coerce: self) < n ] ]
Integer >> <= n [ ^ n isInteger ifTrue: [ self _: #<= with: n ] ifFalse: [ (n coerce: self) <= n ] ]
Integer >> // n [ ^ n isInteger ifTrue: [ self _floorDivide: n checkDivisor ] ifFalse: [ super // n ] ]
Integer >> \\ n [ ^ n isInteger ifTrue: [ self _floorModulo: n checkDivisor ] ifFalse: [ super \\ n ] ]
Integer >> = other [ ^ self _: #= with: other ]
Integer >> hash [ ]
Integer >> tableKey [ ]
Integer >> floor [ ]
Integer >> numerator [ ]
Integer >> denominator [ ^ 1 ]
Integer >> asFloat [ ^ self _asFloat64 ]
Integer >> asCharacter [ ^ self _asChar32 ]
Integer >> gcd: n [ ^ self _gcd: n ]
Integer >> lcm: n [ ^ self _lcm: n ]
Integer >> factorial [ ^ self _factorial ]
Integer >> sqrtFloor [ ^ self _sqrtFloor ]
Integer >> timesRepeat: aBlock [ 1 to: self do: [ :each | aBlock value ] ]

Integer >> bitAnd: n [ ^ self _bitAnd: n ]
Integer >> bitOr: n [ ^ self _bitOr: n ]
Integer >> bitXor: n [ ^ self _bitXor: n ]
Integer >> bitShift: n [ ^ self _bitShift: n ]
Integer >> & n [ ^ self bitAnd: n ]
Integer >> | n [ ^ self bitOr: n ]
Integer >> << n [ ^ self bitShift: n ]
Integer >> >> n [ ^ self bitShift: n negated ]
Integer >> bitInvert [ ^ -1 - self ]
Integer >> bitInvert32 [ ^ self bitXor: 16rFFFFFFFF ]
Integer >> bitInvert64 [ ^ self bitXor: 16rFFFFFFFFFFFFFFFF ]
Integer >> bitClear: mask [ ^ self bitAnd: mask bitInvert ]
Integer >> bitAt: index [ ^ self >> (index - 1) bitAnd: 1 ]
Integer >> allMask: mask [ ^ (self bitAnd: mask) = mask ]
Integer >> anyMask: mask [ ^ (self bitAnd: mask) ~= 0 ]
Integer >> noMask: mask [ ^ (self bitAnd: mask) = 0 ]
Integer >> highBit [ ^ self _highBit _asInteger ]
Integer >> lowBit [ ^ self _lowBit _asInteger ]
Integer >> bitCount [ ^ self _countOnes _asInteger ]
Integer >> isPowerOfTwo [ ^ self > 0 and: [ self noMask: self - 1 ] ]
Integer >> asLargerPowerOfTwo [ ^ 1 << (self - 1) highBit ]

Integer >> printOn: aStream [ aStream nextPutAll: self printString ]
Integer >> printString [ ^ self _printString ]
Integer >> printString: base [ ^ (self _printString: base) asUppercase ]
Integer >> printStringBase: base [ ^ self printString: base ]
Integer >> radix: base [ ^ self printString: base ]
Integer >> printOn: aStream base: base [ aStream nextPutAll: (self printString: base) ]
Integer >> printStringHex [ ^ self printString: 16 ]
Integer >> storeStringBase: base [
	^ (self < 0 ifTrue: [ '-' ] ifFalse: [ '' ]) , base printString , 'r' , (self abs printString: base)
]
Integer >> hex [ ^ self storeStringBase: 16 ]
Integer >> printPaddedWith: aCharacter to: width [ ^ self printString padLeftTo: width with: aCharacter ]
Integer >> printStringBase: base nDigits: width [ ^ (self printString: base) padLeftTo: width with: $0 ]

Class { #name : 'SmallInteger', #superclass : 'Integer' }

SmallInteger class >> maxVal [ ^ -1 - self minVal ]
SmallInteger class >> minVal [ ^ -1 << (Smalltalk wordSize = 8 ifTrue: [ 60 ] ifFalse: [ 30 ]) ]

Class { #name : 'Fraction', #superclass : 'Number', #instVars : [ 'numerator', 'denominator' ] }

Fraction class >> numerator: top denominator: bottom [
	| common |
	common := (top gcd: bottom checkDivisor) * bottom sign.
	^ bottom = common ifTrue: [ top // common ] ifFalse: [ self new top: top // common bottom: bottom // common ]
]
Fraction >> top: top bottom: bottom [ numerator := top. denominator := bottom ]
Fraction >> isFraction [ ^ true ]
Fraction >> numerator [ ^ numerator ]
Fraction >> denominator [ ^ denominator ]
Fraction >> coerce: anInteger [ ^ Fraction new top: anInteger bottom: 1 ]
Fraction >> + n [
	n isFloat ifTrue: [ ^ self asFloat + n ].
	^ numerator * n denominator + (n numerator * denominator) / (denominator * n denominator)
]
Fraction >> * n [ ^ n isFloat ifTrue: [ self asFloat * n ] ifFalse: [ numerator * n numerator / (denominator * n denominator) ] ]
Fraction >> / n [ ^ self * n reciprocal ]
Fraction >> reciprocal [ ^ denominator / numerator ]
Fraction >> < n [ ^ n isFloat ifTrue: [ self asFloat < n ] ifFalse: [ numerator * n denominator < (n numerator * denominator) ] ]
Fraction >> = other [ ^ other isNumber and: [ self - other = 0 ] ]
Fraction >> hash [ ^ numerator bitXor: denominator ]
Fraction >> floor [ ^ numerator // denominator ]
Fraction >> asFloat [ ^ numerator asFloat / denominator asFloat ]
Fraction >> asSlangValue [ ^ self asFloat ]
Fraction >> printOn: aStream [ aStream nextPut: $(; print: numerator; nextPut: $/; print: denominator; nextPut: $) ]

Class { #name : 'Float', #superclass : 'Number' }

Float class >> pi [ ^ 3.141592653589793 ]
Float class >> e [ ^ 2.718281828459045 ]
Float class >> precision [ ^ 53 ]
Float class >> emax [ ^ 1023 ]
Float class >> emin [ ^ -1022 ]
Float >> isFloat [ ^ true ]
Float >> asFloat [ ]
Float >> coerce: n [ ^ n isNumber ifTrue: [ n asFloat ] ifFalse: [ n coerce: self ] ]
Float >> + n [ ^ self _: #+ with: (self coerce: n) ]
Float >> - n [ ^ self _: #- with: (self coerce: n) ]
Float >> * n [ ^ self _: #* with: (self coerce: n) ]
Float >> / n [ ^ self _: #/ with: (self coerce: n) checkDivisor ]
Float >> < n [ ^ self _: #< with: (self coerce: n) ]
Float >> = other [ ^ other isNumber and: [ self _: #= with: other asFloat ] ]
Float >> tableKey [ ]
Float >> floor [ ^ self _floor _asInteger ]
Float >> printOn: aStream [
	"The fewest digits that read back, and always a point."
	| parts |
	parts := self _printString substrings: 'e+'.
	aStream nextPutAll: parts first.
	(parts first includes: $.) ifFalse: [ aStream nextPutAll: '.0' ].
	parts size > 1 ifTrue: [ aStream nextPut: $e; print: parts last asInteger ]
]

Class { #name : 'Character', #superclass : 'Magnitude' }

Character class >> value: code [ ^ code asCharacter ]
Character class >> codePoint: code [ ^ code asCharacter ]
Character class >> digitValue: digit [ ^ (digit printString: 36) first ]
Character class >> space [ ^ 32 asCharacter ]
Character class >> tab [ ^ 9 asCharacter ]
Character class >> lf [ ^ 10 asCharacter ]
Character class >> cr [ ^ 13 asCharacter ]
Character class >> null [ ^ 0 asCharacter ]
Character >> isCharacter [ ^ true ]
Character >> asInteger [ ^ self _asInteger ]
Character >> value [ ^ self asInteger ]
Character >> asciiValue [ ^ self asInteger ]
Character >> codePoint [ ^ self asInteger ]
Character >> asCharacter [ ]
Character >> tableKey [ ]
Character >> < other [ ^ self asInteger < other asInteger ]
Character >> to: last [ ^ (self asInteger to: last asInteger) collect: #asCharacter ]
Character >> isDigit [ ^ self _isDigit ]
Character >> isLetter [ ^ self _isLetter ]
Character >> isAlphaNumeric [ ^ self _isAlphaNumeric ]
Character >> isUppercase [ ^ self _isUppercase ]
Character >> isLowercase [ ^ self _isLowercase ]
Character >> isSeparator [ ^ self _isSeparator ]
Character >> isVowel [ ^ self _isVowel ]
Character >> asUppercase [ ^ self _asUppercase ]
Character >> asLowercase [ ^ self _asLowercase ]
Character >> digitValue [ ^ self _digitValue _asInteger ]
Character >> asString [ ^ self _asText ]
Character >> asSymbol [ ^ self asString asSymbol ]
Character >> printOn: aStream [ aStream nextPut: $$; nextPut: self ]
