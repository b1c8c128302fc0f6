# The units of {{convert}}, by quantity.
#   codes: size in the base unit; symbol; name; default conversion[; absolute zero]
# A name's plural adds an "s" at its end or at the ~, unless it follows after a comma.
length:
  m, metre, metres, meter, meters: 1; m; metre; ft
  km: 1000; km; kilometre; mi
  cm: 0.01; cm; centimetre; in
  mm: 0.001; mm; millimetre; in
  um, μm, µm: 1e-6; μm; micrometre; in
  nm: 1e-9; nm; nanometre; in
  Mm: 1e6; Mm; megametre; mi
  Gm: 1e9; Gm; gigametre; mi
  Å, angstrom: 1e-10; Å; ångström; in
  mi, mile, miles: 1609.344; mi; mile; km
  smi, statmi: 1609.344; mi; statute mile; km
  nmi, NM: 1852; nmi; nautical mile; km mi
  ft, foot, feet: 0.3048; ft; foot, feet; m
  in, inch, inches: 0.0254; in; inch, inches; mm
  yd, yard, yards: 0.9144; yd; yard; m
  ch, chain: 20.1168; ch; chain; ft m
  fathom: 1.8288; ; fathom; ft m
  furlong: 201.168; ; furlong; ft m
  hand: 0.1016; h; hand; in cm
  AU, au: 149597870700; AU; astronomical unit; km mi
  ly: 9460730472580800; ly; light-year; AU
  pc: 30856775814913673; pc; parsec; ly
area:
  m2, sqm, m²: 1; m²; square metre; sqft
  km2, sqkm, km²: 1e6; km²; square kilometre; sqmi
  cm2: 1e-4; cm²; square centimetre; sqin
  mm2: 1e-6; mm²; square millimetre; sqin
  ha, hectare: 1e4; ha; hectare; acre
  acre, acres: 4046.8564224; ; acre; ha
  sqmi, mi2: 2589988.110336; sq mi; square mile; km2
  sqnmi: 3429904; sq nmi; square nautical mile; km2 sqmi
  sqyd, yd2: 0.83612736; sq yd; square yard; m2
  sqft, ft2: 0.09290304; sq ft; square foot, square feet; m2
  sqin, in2: 0.00064516; sq in; square inch, square inches; cm2
  dunam: 1000; ; dunam; km2 sqmi
volume:
  m3, cum: 1; m³; cubic metre; cuft
  km3: 1e9; km³; cubic kilometre; cumi
  cm3: 1e-6; cm³; cubic centimetre; cuin
  cc: 1e-6; cc; cubic centimetre; cuin
  L, litre, litres: 0.001; L; litre; impgal USgal
  l: 0.001; l; litre; impgal USgal
  ml: 1e-6; ml; millilitre; impoz USoz
  mL: 1e-6; mL; millilitre; impoz USoz
  hl, hL: 0.1; hl; hectolitre; impgal USgal
  Ml, ML: 1000; ML; megalitre; e6impgal e6USgal
  Gl, GL: 1e6; GL; gigalitre; cuft
  cuft, ft3: 0.028316846592; cu ft; cubic foot, cubic feet; m3
  Tcuft: 28316846592; trillion cu ft; trillion cubic feet, trillion cubic feet; km3
  cuin, in3: 0.000016387064; cu in; cubic inch, cubic inches; cm3
  cuyd, yd3: 0.764554857984; cu yd; cubic yard; m3
  cumi, mi3: 4168181825.440579584; cu mi; cubic mile; km3
  acre.ft, acre-ft, acre ft, acre feet, acre-feet: 1233.48183754752; acre⋅ft; acre-foot, acre-feet; m3
  USgal, usgal, U.S.gal: 0.003785411784; US gal; US gallon; L impgal
  MUSgal: 3785.411784; million US gal; million US gallons, million US gallons; Ml
  impgal: 0.00454609; imp gal; imperial gallon; L USgal
  USqt: 0.000946352946; US qt; US quart; ml
  USpt: 0.000473176473; US pt; US pint; L
  imppt: 0.00056826125; imp pt; imperial pint; L
  USoz, USfloz, usoz: 0.0000295735295625; US fl oz; US fluid ounce; ml
  impoz, impfloz: 0.0000284130625; imp fl oz; imperial fluid ounce; ml
  USbu: 0.03523907016688; US bu; US bushel; L
  USbbl: 0.119240471196; US bbl; US barrel; L
  oilbbl: 0.158987294928; bbl; barrel; m3
  Moilbbl: 158987.294928; Mbbl; million barrels, million barrels; m3
  Goilbbl: 158987294.928; Gbbl; billion barrels, billion barrels; m3
mass:
  kg: 1; kg; kilogram; lb
  g: 0.001; g; gram; oz
  mg: 1e-6; mg; milligram; gr
  t, MT, tonne, tonnes: 1000; t; tonne; LT ST
  Mt: 1e9; Mt; megatonne; LT ST
  lb, lbs, pound: 0.45359237; lb; pound; kg
  oz: 0.028349523125; oz; ounce; g
  ozt: 0.0311034768; ozt; troy ounce; g
  st: 6.35029318; st; stone, stone; lb kg
  gr: 0.00006479891; gr; grain; g
  LT, long ton: 1016.0469088; ; long ton; t
  ST, short ton: 907.18474; ; short ton; t
  carat: 0.0002; ; carat; g
speed:
  m/s: 1; m/s; metre~ per second; ft/s
  cm/s: 0.01; cm/s; centimetre~ per second; in/s
  km/s: 1000; km/s; kilometre~ per second; mi/s
  km/h, kph, kmh: 1/3.6; km/h; kilometre~ per hour; mph
  mph, mi/h: 0.44704; mph; mile~ per hour; km/h
  mi/s: 1609.344; mi/s; mile~ per second; km/s
  kn, knot, knots: 1852/3600; kn; knot; km/h mph
  ft/s: 0.3048; ft/s; foot per second, feet per second; m/s
  ft/min: 0.00508; ft/min; foot per minute, feet per minute; m/min
  m/min: 1/60; m/min; metre~ per minute; ft/min
  in/s: 0.0254; in/s; inch per second, inches per second; cm/s
acceleration:
  m/s2: 1; m/s²; metre~ per second squared; ft/s2
  ft/s2: 0.3048; ft/s²; foot per second squared, feet per second squared; m/s2
  g0: 9.80665; g₀; standard gravity, standard gravities; m/s2
temperature:
  C, °C, c: 1; °C; degree~ Celsius; F; -273.15
  F, °F, f: 5/9; °F; degree~ Fahrenheit; C; -459.67
  K: 1; K; kelvin; C F
temperature change:
  C-change: 1; °C; degree~ Celsius; F-change
  F-change: 5/9; °F; degree~ Fahrenheit; C-change
power:
  W: 1; W; watt; hp
  kW: 1000; kW; kilowatt; hp
  MW: 1e6; MW; megawatt; hp
  GW: 1e9; GW; gigawatt; hp
  hp: 745.69987158227; hp; horsepower, horsepower; kW
  bhp: 745.69987158227; bhp; brake horsepower, brake horsepower; kW
  shp: 745.69987158227; shp; shaft horsepower, shaft horsepower; kW
  ihp: 745.69987158227; ihp; indicated horsepower, indicated horsepower; kW
  PS: 735.49875; PS; metric horsepower, metric horsepower; kW hp
energy:
  J: 1; J; joule; cal
  kJ: 1000; kJ; kilojoule; kcal
  MJ: 1e6; MJ; megajoule; kWh
  GJ: 1e9; GJ; gigajoule; kWh
  TJ: 1e12; TJ; terajoule; GWh
  PJ: 1e15; PJ; petajoule; TWh
  cal: 4.184; cal; calorie; J
  kcal: 4184; kcal; kilocalorie; kJ
  kWh, kW.h: 3.6e6; kWh; kilowatt-hour; MJ
  MWh: 3.6e9; MWh; megawatt-hour; GJ
  GWh: 3.6e12; GWh; gigawatt-hour; TJ
  TWh: 3.6e15; TWh; terawatt-hour; PJ
  BTU, Btu: 1055.05585262; BTU; British thermal unit; kJ
  ktTNT, ktonTNT: 4.184e12; kt; kiloton~ of TNT; TJ
  MtTNT, MtonTNT: 4.184e15; Mt; megaton~ of TNT; PJ
torque:
  Nm, N.m: 1; N⋅m; newton-metre; lbft
  lbft, lb.ft, lbfft, lbf.ft: 1.3558179483314; lb⋅ft; pound-foot, pound-feet; Nm
  ftlb, ftlbf, ft.lbf: 1.3558179483314; ft⋅lb; foot-pound; Nm
  kgm, kg.m: 9.80665; kg⋅m; kilogram metre; Nm lbft
force:
  N: 1; N; newton; lbf
  kN: 1000; kN; kilonewton; lbf
  MN: 1e6; MN; meganewton; lbf
  lbf, lb-f: 4.4482216152605; lbf; pound~-force; N
  kgf: 9.80665; kgf; kilogram~-force; N lbf
pressure:
  Pa: 1; Pa; pascal; psi
  hPa: 100; hPa; hectopascal; inHg
  kPa: 1000; kPa; kilopascal; psi
  MPa: 1e6; MPa; megapascal; psi
  GPa: 1e9; GPa; gigapascal; psi
  bar: 1e5; bar; bar; kPa
  mbar, mb: 100; mbar; millibar; inHg
  atm: 101325; atm; standard atmosphere; kPa
  psi: 6894.757293168; psi; pound~ per square inch; kPa
  inHg: 3386.388640341; inHg; inch of mercury, inches of mercury; kPa
  mmHg: 133.322387415; mmHg; millimetre~ of mercury; kPa
flow:
  m3/s: 1; m³/s; cubic metre~ per second; cuft/s
  m3/h: 1/3600; m³/h; cubic metre~ per hour; cuft/s
  m3/d: 1/86400; m³/d; cubic metre~ per day; cuft/d
  L/s, l/s: 0.001; L/s; litre~ per second; cuft/s
  cuft/s, ft3/s, cfs: 0.028316846592; cu ft/s; cubic foot per second, cubic feet per second; m3/s
  cuft/d: 0.028316846592/86400; cu ft/d; cubic foot per day, cubic feet per day; m3/d
  oilbbl/d: 0.158987294928/86400; bbl/d; barrel~ per day; m3/d
  koilbbl/d: 158.987294928/86400; kbbl/d; thousand barrels per day, thousand barrels per day; m3/d
  Moilbbl/d: 158987.294928/86400; Mbbl/d; million barrels per day, million barrels per day; m3/d
density:
  kg/m3: 1; kg/m³; kilogram~ per cubic metre; lb/cuft
  g/cm3: 1000; g/cm³; gram~ per cubic centimetre; lb/cuin
  lb/cuft, lb/ft3: 16.018463373960; lb/cu ft; pound~ per cubic foot; kg/m3
  lb/cuin, lb/in3: 27679.904710203; lb/cu in; pound~ per cubic inch; g/cm3
per area:
  /km2, /sqkm: 1e-6; /km²; per square kilometre, per square kilometre; /sqmi
  /sqmi: 1/2589988.110336; /sq mi; per square mile, per square mile; /km2
  PD/km2, PD/sqkm: 1e-6; /km²; inhabitant~ per square kilometre; PD/sqmi
  PD/sqmi: 1/2589988.110336; /sq mi; inhabitant~ per square mile; PD/km2
