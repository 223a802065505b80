// How version 1 of the rules found reasoning. Its runs go on reading replies in this way.

/** A proposed instruction is matched whole, because it may well speak of `<think>` tags. */
const MARKS = /<\/?think(?:ing)?>|<INS>(?:(?!<INS>)[\s\S])*?<\/INS>/g;

/**
 * Splits a model's content into what it said and what it thought. Some chat templates open `<think>`
 * themselves, so that the content only closes it; and a reply that was cut off never closes it.
 */
export function splitThinkTags(content: string): { text: string; thoughts: string[] } {
  if (!/<\/?think/.test(content)) return { text: content, thoughts: [] };
  const thoughts: string[] = [];
  const marks = new RegExp(MARKS);
  let text = "";
  let from = 0;
  for (let mark = marks.exec(content); mark; mark = marks.exec(content)) {
    if (mark[0].startsWith("<INS>")) continue;
    const before = content.slice(from, mark.index);
    if (mark[0].startsWith("</")) {
      // After a block of reasoning, a second closing tag is a stray one.
      if (thoughts.length === 0) thoughts.push(before);
      else text += before;
    } else {
      text += before;
      const closing = mark[0].replace("<", "</");
      const end = content.indexOf(closing, marks.lastIndex);
      thoughts.push(content.slice(marks.lastIndex, end < 0 ? undefined : end));
      marks.lastIndex = end < 0 ? content.length : end + closing.length;
    }
    from = marks.lastIndex;
  }
  return thoughts.length === 0
    ? { text: content, thoughts }
    : { text: (text + content.slice(from)).trim(), thoughts };
}
