import type { ReactNode } from "react";
import type { TemplateView } from "@/lib/model/shapes/settings";
import { describeMissingVariables, MISSING_VARIABLES_HINT } from "@/lib/model/template-wording";

export function MissingVariables({ template: { missingVariables } }: { template: TemplateView }): ReactNode {
  if (missingVariables.length === 0) return null;
  return (
    <span className="wrap-anywhere mt-0.5 block text-warn">
      It cannot be started: {describeMissingVariables(missingVariables)} {MISSING_VARIABLES_HINT}
    </span>
  );
}
