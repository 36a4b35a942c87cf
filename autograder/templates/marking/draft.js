// The marks and the comment for one answer, while the marker is working on them.

const round = (number) => Math.round(number * 1e6) / 1e6;
const sum = (numbers) => round(numbers.reduce((total, number) => total + number, 0));

/** 1.5, 1,5 and .5 are numbers. So is 2/3, but only for something that is worth 3. */
function readNumber(text, worth) {
  const [top, bottom, ...more] = text.split("/").map((piece) => piece.trim());
  const plain = (piece) =>
    /^-?(\d+\.?|\d*\.\d+|\d*,\d\d?)$/.test(piece) ? Number(piece.replace(",", ".")) : NaN;
  if (more.length || Number.isNaN(plain(top)) || (bottom !== undefined && plain(bottom) !== worth)) {
    throw new Error(`“${text}” is not a number of points. Type one such as 1.5 or 1,5.`);
  }
  return plain(top);
}

/** One mark in the gradebook: a question, or one of an exercise's two tests. */
class PartDraft {
  constructor(about, stored, unsent) {
    Object.assign(this, { about, stored, touched: unsent !== undefined });
    const counting = stored.points === null ? null : (stored.given ?? {});
    this.set(this.touched ? unsent : counting);
  }

  /** A mark of null is none at all. One with no score stands for the grader's own. */
  set(mark) {
    const score = mark && (mark.score ?? this.stored.auto);
    const whole = !this.about.rubric && score > 0 && score === this.about.worth;
    this.marked = mark !== null;
    this.ticked = new Set(whole ? [0] : this.about.rubric ? (mark?.ticked ?? []) : []);
    this.typed = this.marked && score !== this.lineTotal ? String(score) : "";
    this.extra = mark?.extra ? String(mark.extra) : "";
  }

  get lineTotal() {
    return sum([...this.ticked].map((place) => this.about.lines[place]?.points ?? 0));
  }

  /** What is to be saved. It throws if a number cannot be read, or is out of range. */
  get mark() {
    if (!this.marked) return null;
    const { worth, rubric } = this.about;
    const score = this.typed.trim() ? readNumber(this.typed, worth) : this.lineTotal;
    if (score < 0 || score > round(worth)) {
      throw new Error(`${score} is not between 0 and ${round(worth)}.`);
    }
    const byLines = rubric && (this.ticked.size > 0 || !this.typed.trim());
    const extra = this.extra.trim() ? readNumber(this.extra) : 0;
    if (score + extra < 0) throw new Error(`Extra credit of ${extra} takes the mark below 0.`);
    return { score, extra, ticked: byLines ? [...this.ticked] : null };
  }
}

class Draft {
  constructor(task, entry, unsent) {
    this.parts = entry.parts.map((stored) => {
      const about = task.parts.find((part) => part.name === stored.name);
      return new PartDraft(about, stored, unsent?.marks[stored.name]);
    });
    this.comment = unsent?.comment ?? entry.comment;
    this.changed = false;
  }

  /** In the order of their number keys. */
  get lines() {
    return this.parts.flatMap((part) => part.about.lines.map((_, place) => [part, place]));
  }

  get complete() {
    return this.parts.every((part) => part.marked);
  }

  get marks() {
    const touched = this.parts.filter((part) => part.touched);
    return Object.fromEntries(touched.map((part) => [part.about.name, part.mark]));
  }

  get total() {
    return sum(this.parts.map((part) => part.mark.score + part.mark.extra));
  }

  /** A line that is left unticked earns nothing. But an earlier mark that is held stays held. */
  touch(part) {
    for (const other of this.parts) {
      if (other === part || (!other.marked && !other.stored.keep)) {
        other.touched = other.marked = true;
      }
    }
    this.changed = true;
  }

  toggle(part, place) {
    if (!part.ticked.delete(place)) part.ticked.add(place);
    part.typed = "";
    this.touch(part);
  }

  /** Every line or none: of the marks that wait for a person, if there are any. */
  tickAll(earned) {
    const waiting = this.parts.filter((part) => part.stored.points === null);
    for (const part of waiting.length ? waiting : this.parts) {
      part.ticked = new Set(earned ? part.about.lines.keys() : []);
      part.typed = "";
      this.touch(part);
    }
  }

  /** Give each part the mark that `choose` returns for it, unless that is undefined. */
  take(choose) {
    for (const part of this.parts) {
      const mark = choose(part.stored);
      if (mark !== undefined) {
        part.set(mark);
        part.touched = this.changed = true;
      }
    }
  }

  /** Add a paragraph to the comment, or take it out again. */
  toggleComment(text) {
    const others = paragraphs(this.comment).filter((paragraph) => paragraph !== text);
    const had = paragraphs(this.comment).includes(text);
    this.comment = (had ? others : [...others, text]).join("\n\n");
    this.changed = true;
  }
}

function paragraphs(comment) {
  return comment.split(/\n\s*\n/).map((text) => text.trim()).filter(Boolean);
}
