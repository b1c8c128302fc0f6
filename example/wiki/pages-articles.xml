<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Example</sitename>
    <dbname>examplewiki</dbname>
    <base>https://example.org/wiki/Main_Page</base>
    <case>first-letter</case>
    <namespaces>
      <namespace key="0" case="first-letter" />
      <namespace key="6" case="first-letter">File</namespace>
      <namespace key="10" case="first-letter">Template</namespace>
      <namespace key="14" case="first-letter">Category</namespace>
    </namespaces>
  </siteinfo>
  <page>
    <title>Watermill</title>
    <ns>0</ns>
    <id>1</id>
    <revision>
      <id>101</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="994" xml:space="preserve">{{Short description|Mill driven by flowing water}}
{{Infobox machine
| name = Watermill
| power = [[Hydropower|Water]]
}}
[[File:Watermill.jpg|thumb|A mill with an [[overshot wheel]]]]
A '''watermill''' is a building in which a [[water wheel]] or a turbine drives machinery. Most were built to grind [[cereal|grain]], but the same power has sawn timber, fulled cloth and crushed ore.&lt;ref&gt;{{cite web |title=Mills |url=https://example.org/mills}}&lt;/ref&gt;

== Layout ==
Water leaves the river at a [[weir]] and follows a channel, the ''leat'', which may be {{convert|2|km|mi}} long. A sluice at its end sets how much reaches the wheel. Below the wheel, the tail race returns it to the river.

The usual kinds of wheel are:
* undershot, pushed by the current
* breastshot, filled near the height of the axle
* overshot, filled from above

{| class="wikitable"
! Wheel !! Fall
|-
| Undershot || Low
|}

== See also ==
* [[Windmill]]

== References ==
{{reflist}}
[[Category:Mills]]
[[de:Wassermühle]]</text>
    </revision>
  </page>
  <page>
    <title>Windmill</title>
    <ns>0</ns>
    <id>2</id>
    <revision>
      <id>102</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="559" xml:space="preserve">A '''windmill''' ({{lang|nl|windmolen}} in Dutch) takes its power from sails that turn in the wind. The sails must face the wind, so either the whole body or only the cap is built to turn.&lt;ref name="cap"&gt;A small wheel at the back can do this unattended.&lt;/ref&gt;

== Power ==
The power in the wind grows with the cube of its speed, &lt;math&gt;P \propto v^3&lt;/math&gt;. A breeze that doubles therefore carries eight times as much, and the miller takes in cloth well before a gale. Sails spanning {{convert|24|m|ft}} were common on large drainage mills.

[[Category:Mills]]</text>
    </revision>
  </page>
  <page>
    <title>Millstone</title>
    <ns>0</ns>
    <id>3</id>
    <revision>
      <id>103</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="487" xml:space="preserve">'''Millstones''' work in pairs. The lower one, the ''bedstone'', lies still, while the ''runner'' turns above it without touching it. Grain enters through the eye of the runner and works outwards as meal.&lt;!-- Check the sizes. --&gt;

== Dressing ==
Furrows cut into both faces cross like the blades of scissors. A runner may weigh {{formatnum:1200}}&amp;nbsp;kg, and it has to be lifted and turned over whenever the furrows wear smooth. The gap between the stones decides how fine the flour is.</text>
    </revision>
  </page>
  <page>
    <title>Tide mill</title>
    <ns>0</ns>
    <id>4</id>
    <revision>
      <id>104</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="427" xml:space="preserve">A '''tide mill''' stands on a dam across a creek. The rising [[tide]] pushes a gate open and fills the pond behind it; when the sea falls, the gate swings shut and the trapped water drives the wheel.

== Working hours ==
High water comes about {{nowrap|50 minutes}} later each day, so the miller's two shifts move slowly round the clock. In exchange, the supply never fails in a dry summer, and it can be predicted years ahead.</text>
    </revision>
  </page>
  <page>
    <title>Weir</title>
    <ns>0</ns>
    <id>5</id>
    <revision>
      <id>105</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="405" xml:space="preserve">A '''weir''' is a low barrier over which a river flows. It raises the level upstream, which keeps a mill's channel full and gives boats enough depth. Since the flow over a notch follows from the height of the water, weirs also serve to measure [[stream]]s.

Fish that swim upstream to spawn cannot always leap a weir, so many now have a ladder of small pools along one bank.&lt;ref&gt;See [[Fish ladder]].&lt;/ref&gt;</text>
    </revision>
  </page>
  <page>
    <title>Flour</title>
    <ns>0</ns>
    <id>6</id>
    <revision>
      <id>106</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="395" xml:space="preserve">'''Flour''' is the powder made by grinding grain, most often [[wheat]]. Wholemeal keeps the bran and the germ; white flour is sifted to remove them, and keeps longer because the oil of the germ is gone.

== Hazards ==
Fine dust that hangs in the air burns very fast. For that reason open flames were forbidden in mills, and the stones were never left to run empty, when they could strike sparks.</text>
    </revision>
  </page>
  <page>
    <title>Quern</title>
    <ns>0</ns>
    <id>7</id>
    <revision>
      <id>107</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="383" xml:space="preserve">A '''quern''' is a mill worked by hand. In the ''saddle quern'', a small stone is pushed back and forth on a hollowed slab. In the ''rotary quern'', a round upper stone is turned with a wooden peg, which is several times faster.

Querns are common finds in [[archaeology]], as stone outlasts nearly everything else in a kitchen. The kind of rock often shows how far they were traded.</text>
    </revision>
  </page>
  <page>
    <title>Paper mill</title>
    <ns>0</ns>
    <id>8</id>
    <revision>
      <id>108</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="372" xml:space="preserve">A '''paper mill''' turns fibre and water into sheets. Early mills used a wheel to lift rows of hammers, which beat wet linen rags to a pulp. A worker dipped a wire frame into the vat, shook it level, and laid the sheet on felt to be pressed.

Such mills stood upstream of towns, because white paper needs clean water. [[Wood pulp]] replaced rags in the nineteenth century.</text>
    </revision>
  </page>
  <page>
    <title>Water mill</title>
    <ns>0</ns>
    <id>9</id>
    <redirect title="Watermill" />
    <revision>
      <id>109</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="23" xml:space="preserve">#REDIRECT [[Watermill]]</text>
    </revision>
  </page>
  <page>
    <title>Template:Mill stub</title>
    <ns>10</ns>
    <id>10</id>
    <revision>
      <id>110</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="40" xml:space="preserve">''This article about a mill is a stub.''</text>
    </revision>
  </page>
  <page>
    <title>Sluice</title>
    <ns>0</ns>
    <id>11</id>
    <revision>
      <id>111</id>
      <timestamp>2026-01-01T00:00:00Z</timestamp>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="50" xml:space="preserve">A '''sluice''' is a gate for water.

{{Mill stub}}</text>
    </revision>
  </page>
</mediawiki>
