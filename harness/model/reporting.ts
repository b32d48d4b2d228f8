/** `reporting`, as a site file or a config spells it. A credential is its own value, or `$NAME`. */
export interface Reporting {
  status?: StatusSettings;
  s3?: S3Settings;
  ai_analysis?: AnalysisSettings;
}

export interface StatusSettings {
  endpoint?: string;
  endpoints?: string[];
  token_env?: string;
}

export interface S3Access {
  region?: string;
  endpoint_url?: string;
  access_key_id?: string;
  secret_access_key?: string;
}

export interface S3Settings extends S3Access {
  bucket: string;
  prefix?: string;
  exclude?: string[];
}

export interface AnalysisSettings {
  enabled?: boolean;
  openrouter_api_key?: string;
  gh_token?: string;
  repos_to_search?: string[];
  pr_search_days?: number;
  prompt?: string;
}
