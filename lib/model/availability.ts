import type { Gate, Phase, Verb } from "@/db/types";
import { hasEnded } from "./phases";

/** The fields that decide whether a verb applies. Both an agent's row and its view have them. */
interface Subject {
  name: string;
  phase: Phase;
  gate: Gate | null;
  wakeObstacle: string | null;
}

export interface Obstacle {
  message: string;
  hint: string;
}

export function whyNotRestartable({ name, wakeObstacle }: Subject): Obstacle | null {
  if (!wakeObstacle) return null;
  return { message: `${name} could not be started again. ${wakeObstacle}`, hint: "It can still be killed." };
}

/** Why a verb does not apply to an agent as it stands. The screens and the server ask the same question. */
export function whyUnavailable(verb: Verb, agent: Subject): Obstacle | null {
  const { name, phase, gate } = agent;
  if (verb === "kill" || verb === "force-kill") return null;
  if (phase === "terminated")
    return {
      message: `${name} was killed.`,
      hint: "`curfew rescue --restart` starts a new agent on its directory.",
    };
  switch (verb) {
    case "pause":
      return null;
    case "interrupt":
      return phase === "running"
        ? null
        : { message: `${name} is not running, so it has no turn to end.`, hint: "Nothing was changed." };
    case "unpause":
      return gate || phase === "paused"
        ? null
        : { message: `${name} is not paused.`, hint: "There is nothing to undo." };
    case "hibernate":
      if (hasEnded(agent) || phase === "hibernated") {
        return { message: `${name} is not running: it has ${phase}.`, hint: "Wake it to start it again." };
      }
      return whyNotRestartable(agent);
    case "wake":
      if (gate) {
        const why = gate.reason ? `: ${gate.reason.replace(/\.$/, "")}` : "";
        return { message: `${name} was paused by ${gate.by.name}${why}.`, hint: "Unpause it first." };
      }
      if (phase !== "hibernated" && phase !== "exited") {
        return {
          message: `${name} is already ${phase}.`,
          hint: "Only a hibernated or exited agent can be woken.",
        };
      }
      return whyNotRestartable(agent);
  }
}

/** For a verb that is set for later. The agent may be stopped or woken by then, so only what cannot change counts. */
export function whyNeverAvailable(verb: Verb, agent: Subject & { endedAt: unknown }): Obstacle | null {
  if (agent.phase === "terminated" || (agent.endedAt && verb !== "wake"))
    return { message: `${agent.name} has ended.`, hint: "Nothing was set for later." };
  return verb === "wake" || verb === "hibernate" ? whyNotRestartable(agent) : null;
}
