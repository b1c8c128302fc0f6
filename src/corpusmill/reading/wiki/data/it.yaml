# Italian Wikipedia: common templates that need Lua.

templates:
  bio: {function: italian_biography}
  m: "{1:number}<< ± {2:number}>><<×10<sup>{e}</sup>>><< {u|ul}>><</{up|upl}>>"
