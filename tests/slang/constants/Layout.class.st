Class { #name : #Layout, #superclass : #SharedPool, #classVars : [ 'Slots', 'SlotSize' ] }

Layout class >> initialize [
	Slots := 4.
	SlotSize := Slots * 2
]
