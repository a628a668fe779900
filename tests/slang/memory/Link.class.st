Class { #name : 'Link', #superclass : 'SlangStructType', #instVars : [ 'next' ] }

Link >> next [
	^ next
]
