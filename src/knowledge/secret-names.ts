const SECRET_NAME =
  /secret|passw(?:or)?d|credential|(?:^|_)(?:token|pat|pass|dsn)s?(?:_|$)|(?:api|private|access|signing|encryption|master|_)_?key(?:_id)?$|^aws_?$|^(?:database|db|redis|mongo(?:db)?)_ur[il]$/i;
const NOT_THE_SECRET = /_(?:file|path|dir|name|count|limit|length|ttl|size)$|^max_|public/i;

/** Whether an environment variable's name says that it holds a credential. */
export const namesSecret = (variable: string): boolean => SECRET_NAME.test(variable) && !NOT_THE_SECRET.test(variable);
