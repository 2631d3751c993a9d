"""The user's dbt project on disk."""

from t2sql.project.locate import Project, dbt_variable, file_stamp, find_project

__all__ = ["Project", "dbt_variable", "file_stamp", "find_project"]
