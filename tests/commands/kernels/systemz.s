lg %r1, 0(%r2)
msgr %r3, %r1
ddbr %f0, %f2
stmg %r6, %r9, 48(%r15)
stg %r3, 8(%r2)
aghi %r2, 16
