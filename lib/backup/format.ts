/** A backup is gzipped JSON Lines: this header, then rows by table, then an end that counts them. */
export interface BackupHeader {
  format: typeof BACKUP_FORMAT;
  /** How many migrations the data has had. Restore loads it at that point, and migrates on from there. */
  migrations: number;
  createdAt: string;
}

export type BackupLine = { table: string; rows: object[] } | { end: true; rowCount: number };

export const BACKUP_FORMAT = "curfew-backup-1";
