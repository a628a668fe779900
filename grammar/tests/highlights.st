"A comment"
Class { #name : 'Ring', #instVars : [ #size ] }

{ #category : 'sizes' }
Ring class >> at: i put: x [
	<inline: true>
	| n |
	n:=i-1.
	self log; at: -1 put: [:e | #(a b:c: nil $] 'it''s') , #size].
	^ Ring new ` ]
