const MARGIN = 5;

/** F1 as in van den Burg and Williams (arXiv 2003.06222). `labels` maps each annotator to indices. */
export function f1(labels, changes) {
  const found = [0, ...changes];
  const truths = Object.values(labels).map((indices) => [...new Set([0, ...indices])]);
  const precision = hits([...new Set(truths.flat())], found) / found.length;
  const recall = truths.reduce((total, truth) => total + hits(truth, found) / truth.length, 0) / truths.length;
  return (2 * precision * recall) / (precision + recall);
}

function hits(truth, found) {
  const free = new Set(found);
  for (const index of truth.toSorted((a, b) => a - b)) {
    const near = [...free].filter((change) => Math.abs(change - index) <= MARGIN);
    free.delete(near.sort((a, b) => Math.abs(a - index) - Math.abs(b - index))[0]);
  }
  return found.length - free.size;
}
