"""`mendgate doctor`"""

from dataclasses import asdict, astuple

import typer

from mendgate.cli.options import AsJson, Bootstrap, Config, Kafka, Prefix, Schemas, settings_from


def doctor(
    bootstrap: Bootstrap = None,
    as_json: AsJson = False,
    config: Config = None,
    schemas: Schemas = None,
    prefix: Prefix = None,
    kafka: Kafka = None,
) -> None:
    """Check the set-up, and name each fix.

    The exit status is 1 if a check fails. Warnings leave it at 0.
    """
    from mendgate.cli.terminal import print_json, print_table
    from mendgate.worker.doctor import examine

    settings = settings_from(
        config, bootstrap=bootstrap, schemas=schemas, prefix=prefix, kafka=kafka
    )
    checks = list(examine(settings))
    if as_json:
        for check in checks:
            print_json(asdict(check))
    else:
        print_table(("Check", "Status", "Finding"), map(astuple, checks))
    raise typer.Exit(any(check.status == "failed" for check in checks))
