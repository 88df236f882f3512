import clsx from "clsx";
import { LoaderCircle } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

const VARIANTS = {
  plain: "border border-line-strong bg-raised shadow-xs not-disabled:hover:bg-hover",
  primary: "bg-accent-solid text-white shadow-xs not-disabled:hover:brightness-110",
  danger: "bg-danger-solid text-white shadow-xs not-disabled:hover:brightness-110",
  ghost: "text-muted not-disabled:hover:bg-ink/7 not-disabled:hover:text-ink",
  "ghost-danger": "text-danger not-disabled:hover:bg-danger/10",
};

const SIZES = { normal: "h-8 gap-1.5 px-3", small: "h-8 gap-1 px-2 text-xs sm:h-6.5" };

export interface ButtonLook {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
}

export function buttonClass({ variant = "plain", size = "normal" }: ButtonLook = {}): string {
  return clsx(
    "inline-flex shrink-0 items-center justify-center whitespace-nowrap rounded-md font-medium transition-colors",
    "disabled:opacity-45 [&_svg]:size-3.5 [&_svg]:shrink-0",
    VARIANTS[variant],
    SIZES[size],
  );
}

interface ButtonProps extends ComponentProps<"button">, ButtonLook {
  busy?: boolean;
  /** Every click counts, however quick, as on an arrow key. */
  repeats?: boolean;
}

export function Button({
  variant,
  size,
  busy,
  repeats,
  onClick,
  disabled,
  className,
  children,
  ...props
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      disabled={disabled || busy}
      className={clsx(buttonClass({ variant, size }), className)}
      // A double click's second half may land after the answer, and on whichever button has taken this place.
      onClick={(event) => (event.detail > 1 && !repeats ? event.preventDefault() : onClick?.(event))}
      {...props}
    >
      {busy && <LoaderCircle className="motion-safe:animate-spin" />}
      {children}
    </button>
  );
}
