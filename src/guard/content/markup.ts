/** Removes each block that `opener` starts. One that never closes takes the rest, as it does when rendered. */
function stripBlocks(
  text: string,
  opener: RegExp,
  endOf: (open: RegExpExecArray) => number,
  onRemoved: () => void,
): string {
  let kept = "";
  let from = 0;
  opener.lastIndex = 0;
  for (let open = opener.exec(text); open; open = opener.exec(text)) {
    kept += text.slice(from, open.index);
    from = endOf(open);
    opener.lastIndex = from;
    onRemoved();
  }
  return kept + text.slice(from);
}

const COMMENT_OPENER = /<!--/g;

export function stripHtmlComments(text: string, onRemoved: () => void): string {
  const endOf = ({ index }: RegExpExecArray): number => {
    const closer = text.indexOf("-->", index + 2);
    return closer < 0 ? text.length : closer + 3;
  };
  return stripBlocks(text, COMMENT_OPENER, endOf, onRemoved);
}

const FENCE = /```+|^ {0,3}~~~+/gm;

export function stripCodeFences(text: string, onRemoved: () => void): string {
  const endOf = ([opener]: RegExpExecArray): number => {
    for (let fence = FENCE.exec(text); fence; fence = FENCE.exec(text)) {
      if (fence[0].trimStart().startsWith(opener.trimStart())) return FENCE.lastIndex;
    }
    return text.length;
  };
  return stripBlocks(text, FENCE, endOf, onRemoved);
}
