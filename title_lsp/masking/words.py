"""The vocabulary of the masking rules, in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PASSWORD_NAMES = _words("""
    password passwd passphrase passcode pass pwd pw psk pin creds mnemonic seed_phrase
    passwort kennwort wachtwoord passord adgangskode lösenord lösenordet salasana mot_de_passe mdp
    contraseña contrasena clave senha palavra_passe hasło haslo heslo jelszó parola lozinka şifre
    şifrem şifresi sifre kata_sandi mật_khẩu mat_khau пароль паролем пароля κωδικός סיסמה הסיסמה
    كلمة_المرور كلمة_السر رمز_عبور पासवर्ड รหัสผ่าน
    passordet kodeord parolă parolam passwordnya sandinya zugangsdaten κωδικός_πρόσβασης رمز p/w
    密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 암호
""")
SECRET_NAMES = _words("""
    secret token credential credentials auth authorization apikey secreto segredo geheimnis
    jsessionid phpsessid
    токен секрет ключ 密钥 秘钥 密鑰 金鑰 令牌 トークン シークレット 秘密鍵 apiキー 토큰
""")
AMBIGUOUS_NAMES = _words("""
    pass pwd pin auth authorization token credential credentials secret mnemonic clave parola ключ
""")
"""They also have an everyday meaning, so a plain word beside one needs more evidence."""
STEMS = _words("""
    pass pw psk pin key token secre auth cred mnemonic phrase kennw wachtw adgangs salasana mdp
    contrase clave senha haslo heslo parola lozinka ifre sandi khau segredo geheimn kodeord
    zugangsd p/w jsessionid phpsessid
""")
"""Every name holds one of these, or is not ASCII. They are what the text is scanned for."""

KEY_KINDS = _words("""
    api access secret private signing encryption master account license licence auth app client
    subscription service consumer shared preshared deploy admin wifi wpa jwt hmac aes role
    openai anthropic claude gemini deepseek openrouter groq google aws azure stripe github
""")
"""What makes the name `X key` telling. In an environment variable, any word does but these:"""
HARMLESS_KEY_KINDS = _words("""
    sort cache primary foreign partition storage public publishable query hash range row group
    config settings state data context map lookup object s3 id idempotency routing theme local
""")
NAME_SUFFIXES = _words("""
    prod production dev staging stage test local live old new admin root user db value base plain
    b64 base64 str string confirm confirmation
""")
"""They may follow a telling name. In an environment variable, any word may but these:"""
HARMLESS_SUFFIXES = _words("""
    id name type url uri endpoint file path dir length len min max size count limit ttl expiry
    expires expiration expire timeout lifetime header prefix field regex pattern reset policy
    enabled required mode method provider algorithm error key domain host arn store storage
""")

VERBS = _words("""
    is was are to be now remains from lautet ist auf est es é è era är er to jest je là adalah
    heißt c'est это будет на هي הוא
""")
"""They stand between a name and its value in a sentence."""
PREPOSITIONS = _words("""
    for of on in at to für von vom des pour du de del della para do da di per voor van dla для от к
    của i we you that
""")
"""They start a phrase that qualifies a name, as in "the password for root" or "the PIN I use"."""

CODE_WORDS = _words("""
    str string text bytes int integer number bool boolean any none null nil undefined true false
    yes required optional bearer basic include omit same-origin read write inherit secretstr
    varchar char object unknown await new function async lambda value data input hashed
""")
ORDINARY = _words("""
    the this that these those there their they them then than your yours mine what when where which
    while whatever with without within from into onto over under after before about above below
    again also always already never still only just even ever very much more most less least some
    same such each every both either neither other another here because since unless until though
    however otherwise instead like must should shall will would could cannot does done have been
    being were isn't doesn't didn't don't can't won't wasn't aren't it's please maybe make made
    need needs want work works fail fails match matches contain contains exist exists expire expires
    come comes goes look looks seem seems show shows shown send sends sent take takes taken give
    given keep kept known hidden written chosen forgotten forgot broken stolen lost left held gone
    found built bound used uses using enter check change reset update create generate verify store
    access call fetch return pass prevent avoid allow enable ensure protect sign login logout
    wrong right correct incorrect valid invalid empty blank missing present absent weak strong
    secure insecure safe unsafe short long simple easy hard fine good okay ready different equal
    identical unique random public private sensitive plain plaintext clear default mandatory
    necessary temporary current stale fresh active available real fake dummy sample example
    placeholder working failing getting going coming showing matching pending nothing something
    anything part first last next least minimum maximum length characters field fields form file
    token tokens hash header headers cookie email username user users name type flow
    authentication prompt manager policy rules error errors success auth based free case code
    passphrase passkey bcrypt argon2 order healthy down back away once twice soon later time
    enough itself through between against strength recovery screen page dialog modal link button
    toggle label storage logic feature issue problem support setup history expiry complexity
    nicht falsch richtig leer kein keine eine einen muss wird sehr noch immer schon bitte korrekt
    abgelaufen ungültig erforderlich vergessen eingeben anzeigen speichern wiederholen
    dans trop vide faux pour avec doit être votre obligatoire invalide toujours
    para debe como está esta este incorrecta incorrecto correcta obligatoria demasiado inválida
    muito deve errada incorreta correta obrigatória vazia sbagliata troppo niet onjuist verkeerd
""")
"""Words that follow a telling name in ordinary sentences."""
