import type { Integrity } from "@/lib/model/shapes/log";

/** A backup is gzipped JSON Lines: this header, then rows by table, then an end that counts them. */
export interface BackupHeader {
  format: typeof BACKUP_FORMAT;
  /** How many migrations the data has had. Restore loads it at that point, and migrates on from there. */
  migrations: number;
  createdAt: string;
}

export interface BackupEnd {
  end: true;
  rowCount: number;
  /** How the log compared with its checkpoints, which are not in a backup. Version 0.1.0 did not record it. */
  integrity?: Integrity;
}

export type BackupLine = { table: string; rows: object[] } | BackupEnd;

export const BACKUP_FORMAT = "curfew-backup-1";
