// List the sections that hold every word of a query, and mark the words on the page that is chosen.
// The search page loads PLACES, which search.py writes.
(() => {
  const DASH = "[-\u2010-\u2015]";

  // A word matches at the start of a word, singular or plural, with or without its hyphens.
  function patternFor(word) {
    const letters = [...word.replace(new RegExp(DASH, "g"), "").replace(/(?<=..[^isu])s$/i, "")];
    const body = letters.map((letter) => letter.replace(/[$()*+./?[\\\]^{|}]/, "\\$&"));
    const end = letters.length < 3 ? "(?![\\p{L}\\p{N}])" : "";
    return `(?<![\\p{L}\\p{N}])${body.join(`${DASH}?`)}${end}`;
  }

  function read(query) {
    const words = query.match(/[\p{L}\p{N}](?:\S*[\p{L}\p{N}+])?/gu) ?? [];
    const patterns = words.map(patternFor);
    const compile = (pattern) => new RegExp(`(?:${pattern})\\p{L}*`, "giu");
    return {
      words: patterns.map(compile),
      anyWord: compile(patterns.join("|")),
      phrase: compile(patterns.join(`\\p{L}*(?:\\s|${DASH})`)),
    };
  }

  function mark(element, pattern) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts) {
      if (text.parentElement.closest("math, select, style, script")) continue;
      for (const match of [...text.data.matchAll(pattern)].reverse()) {
        const range = new Range();
        range.setStart(text, match.index);
        range.setEnd(text, match.index + match[0].length);
        range.surroundContents(document.createElement("mark"));
      }
    }
  }

  function score(place, { words, phrase }) {
    if (!words.every((word) => `${place.title} ${place.text}`.search(word) >= 0)) return 0;
    const inTitle = place.title.search(phrase) >= 0 ? 20 : 0;
    const inText = Math.min(place.text.match(phrase)?.length ?? 0, 5) * 2;
    const inChapter = place.page.startsWith("chapters/0") ? 8 : 0;
    return 1 + inTitle + inText + inChapter;
  }

  function excerpt(text, { phrase, anyWord }) {
    const at = [text.search(phrase), text.search(anyWord), 0].find((index) => index >= 0);
    const start = at > 80 ? text.lastIndexOf(" ", at - 80) + 1 : 0;
    const end = text.indexOf(" ", at + 140);
    return (start ? "… " : "") + (end < 0 ? text.slice(start) : `${text.slice(start, end)} …`);
  }

  function list(results, query) {
    const wanted = read(query);
    if (!wanted.words.length) return;
    const found = PLACES.map((place) => ({ ...place, score: score(place, wanted) }))
      .filter((place) => place.score)
      .sort((a, b) => b.score - a.score);
    const count = `${found.length || "No"} section${found.length > 1 ? "s" : ""}`;
    results.querySelector("p").textContent = `${count} with “${query}”.`;
    for (const place of found) {
      const [item, link, page, text] = ["li", "a", "small", "p"].map((tag) =>
        document.createElement(tag),
      );
      link.href = `${place.page}.html?mark=${encodeURIComponent(query)}#${place.anchor}`;
      link.textContent = place.title;
      page.textContent = place.title === place.pageTitle ? "" : place.pageTitle;
      text.textContent = excerpt(place.text, wanted);
      mark(text, wanted.anyWord);
      item.append(link, " ", page, text);
      results.querySelector("ul").append(item);
    }
  }

  function showOnPage(query) {
    const { words, anyWord } = read(query);
    if (!words.length) return;
    const article = document.querySelector("article");
    mark(article, anyWord);
    const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    const isFromTargetOn = (marked) =>
      (target ?? article).compareDocumentPosition(marked) & Node.DOCUMENT_POSITION_FOLLOWING;
    const first = [...article.querySelectorAll("mark")].find(isFromTargetOn);
    first?.closest("details")?.setAttribute("open", "");
    // Later than the browser's own jump to the section.
    window.addEventListener("load", () =>
      setTimeout(() => first?.scrollIntoView({ block: "center", behavior: "instant" })),
    );
  }

  const parameters = new URLSearchParams(location.search);
  const results = document.getElementById("search-results");
  if (results) {
    const query = parameters.get("q") ?? "";
    document.querySelector(".bd-search-container input").value = query;
    list(results, query);
  } else {
    showOnPage(parameters.get("mark") ?? "");
  }
})();
