export const TAB_CLASS =
  "-mb-px whitespace-nowrap border-transparent border-b-2 pb-2.5 font-medium text-muted hover:text-ink data-[state=active]:border-accent data-[state=active]:text-ink";
