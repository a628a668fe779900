Class { #name : 'Point', #superclass : 'SlangStructType', #instVars : [ 'x', 'y' ] }

Point class >> instVarTypeDeclarationsDo: aBlock [
	aBlock value: 'x' value: #int; value: 'y' value: #int
]

Point >> moveBy: distance [
	x := x + distance.
	self y: self y + distance
]

Point >> sum [
	^ x + y
]
