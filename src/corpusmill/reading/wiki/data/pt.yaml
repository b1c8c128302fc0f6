# Portuguese Wikipedia, where MediaWiki groups digits otherwise than CLDR does.

words: {thousands: " ", decimal: ","}
