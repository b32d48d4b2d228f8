/** Words so common that, after a space, each is one token in the usual vocabularies. */
export const COMMON_WORDS = (
  "the of and to in is that for it as was with be by on not he this are or his from at which but have an had they " +
  "you were one all we can her has there been if more when will would who so no out up into do time only new some " +
  "these two may then first any now"
).split(" ");
