// How search results are ranked. Sphinx puts functions first, but a reader wants the chapters.
var Scorer = {
  score: ([page, , , , score]) => score + (page.startsWith("chapters/0") ? 30 : 0),
  objNameMatch: 4,
  objPartialMatch: 1,
  objPrio: {},
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
