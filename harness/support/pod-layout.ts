// What the runner and the agent in a Pod must agree on.

export const POD_OUTPUT = "/logs";
/** The job's ConfigMap. */
export const POD_FILES = "/disagg/files";
/** Where one Pod's containers meet. */
export const POD_RUN = "/disagg/run";
export const POD_RESULTS = "/disagg/results";
export const LEADER_PORT = 29_777;
export const SETUP_FILE = "pod.json";

/** As base64 this is 8 MiB, safely under the 10 MiB at which a kubelet rotates a container's log by default. */
export const CARRIER_BYTES = 6 * 1024 * 1024;
/** Around a slice of the packed output folder, in a log. */
export const FRAME = { open: "[disagg output] ", close: " [end]" };
/** Between a file's name and one of its lines, in the supervisor's log. */
export const MIRROR_MARK = "| ";

export interface PodSetup {
  nodes: number;
  /** Those that run steps. */
  containers: string[];
  /** Those that print the packed output folder. */
  carriers: string[];
  networkInterface?: string;
  keepsCopy: boolean;
  /** Variables from the user's own Secrets, whose values must not leave the Pod. */
  hiddenVariables: string[];
  /** Regular expressions over paths in the output folder. */
  resultFiles: string[];
  /** The steps whose logs may hold results. */
  measuringSteps: string[];
}
