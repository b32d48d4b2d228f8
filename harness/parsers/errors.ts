import { InputError } from "../support/errors.ts";

/** The file holds no result that we can recognise. A search of a folder skips it. */
export class UnknownFormatError extends InputError {
  override name = "UnknownFormatError";
}

/** The file is a tool's result, but cut short, cancelled or without the figures that it must have. */
export class IncompleteResultError extends InputError {
  override name = "IncompleteResultError";
}
