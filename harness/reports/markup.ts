/** Text for an element or a double-quoted attribute, in HTML or XML. */
export function escaped(text: string): string {
  return text.replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
